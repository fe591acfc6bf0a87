#include "client/cli/image_run.h"

#include <algorithm>

#include "client/cli/selection.h"
#include "system/status.h"

namespace yolo::client {
namespace {

// One batch at work in every lane and one on its way, but not so many as to crowd out others.
size_t JobsToKeepBusy(const v1::GetStatusResponse& server) {
  size_t images = 0;
  for (const v1::Device& device : server.devices()) images += device.lanes() * device.max_batch();
  return std::clamp<size_t>(2 * images, 4, 64);
}

}  // namespace

absl::StatusOr<ImageRun> ImageRun::Plan(const Client& client, const ImageOptions& options,
                                        v1::Task task) {
  ASSIGN_OR_RETURN(const v1::GetStatusResponse server, client.GetStatus());
  ASSIGN_OR_RETURN(v1::Model model, SelectModel(server, options.model));
  if (task != v1::TASK_UNSPECIFIED) RETURN_IF_ERROR(CheckTask(model, task));
  ASSIGN_OR_RETURN(std::vector<int> class_ids, SelectClasses(model, options.classes));
  return ImageRun{.model = std::move(model),
                  .threshold = options.threshold,
                  .class_ids = std::move(class_ids),
                  .inputs = ListInputs(options.paths),
                  .max_request_bytes = server.limits().max_request_bytes(),
                  .jobs = options.jobs > 0 ? options.jobs : JobsToKeepBusy(server),
                  .timeout = std::chrono::seconds(options.timeout_s)};
}

}  // namespace yolo::client
