#include "client/cli/image_run.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "client/cli/selection.h"
#include "system/status.h"

namespace yolo::client {
namespace {

constexpr size_t kMostLiveImages = 16;

// One batch at work in every lane and one on its way, but not so many as to crowd out others.
size_t JobsToKeepBusy(const v1::GetStatusResponse& server) {
  size_t images = 0;
  for (const v1::Device& device : server.devices()) images += device.lanes() * device.max_batch();
  return std::clamp<size_t>(2 * images, 4, 96);
}

}  // namespace

absl::StatusOr<ImageRun> ImageRun::Plan(const Client& client, const ImageOptions& options,
                                        v1::Task task) {
  ASSIGN_OR_RETURN(const v1::GetStatusResponse server, client.GetStatus());
  ASSIGN_OR_RETURN(v1::Model model, SelectModel(server, options.model));
  if (task != v1::TASK_UNSPECIFIED) RETURN_IF_ERROR(CheckTask(model, task));
  ASSIGN_OR_RETURN(std::vector<int> class_ids, SelectClasses(model, options.classes));
  std::vector<Input> inputs = ListInputs(options.paths);
  const bool bulk =
      options.priority.empty() ? inputs.size() > kMostLiveImages : options.priority == "bulk";
  return ImageRun{.output = options.output,
                  .bulk = bulk,
                  .model = std::move(model),
                  .threshold = options.threshold,
                  .class_ids = std::move(class_ids),
                  .inputs = std::move(inputs),
                  .max_request_bytes = server.limits().max_request_bytes(),
                  .jobs = options.jobs > 0 ? options.jobs : JobsToKeepBusy(server),
                  .timeout = std::chrono::seconds(options.timeout_s)};
}

absl::StatusOr<v1::DetectRequest> ImageRun::BlankRequest(const BoxOptions& options) const {
  auto request = BlankRequest<v1::DetectRequest>();
  if (options.iou) request.set_iou(*options.iou);
  if (options.max_detections) request.set_max_detections(*options.max_detections);
  for (const auto& [name, score] : options.class_thresholds) {
    ASSIGN_OR_RETURN(const std::vector<int> ids, SelectClasses(model, {name}));
    for (const int id : ids) (*request.mutable_class_thresholds())[model.labels(id)] = score;
  }
  for (const auto& [x, y, width, height] : options.regions) {
    v1::Box& region = *request.add_regions();
    region.set_x(x);
    region.set_y(y);
    region.set_width(width);
    region.set_height(height);
  }
  return request;
}

absl::StatusOr<Report> ImageRun::Begin(const google::protobuf::Message& blank,
                                       std::string settings) const {
  const std::unique_ptr<google::protobuf::Message> request(blank.New());
  request->CopyFrom(blank);
  request->GetReflection()->ClearField(request.get(),
                                       request->GetDescriptor()->FindFieldByName("priority"));
  {
    google::protobuf::io::StringOutputStream stream(&settings);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    request->SerializeToCodedStream(&coded);
  }
  return Report::Begin(inputs, output, settings);
}

}  // namespace yolo::client
