#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/in_order.h"
#include "client/cli/inputs.h"
#include "client/cli/report.h"
#include "client/cli/saver.h"
#include "client/cli/selection.h"
#include "client/client.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::client {
namespace {

absl::StatusOr<v1::DetectRequest> RequestWithoutImage(const DetectOptions& options,
                                                      const v1::Model& model) {
  v1::DetectRequest request;
  request.set_model(model.name());
  if (options.threshold) request.set_threshold(*options.threshold);
  if (options.iou) request.set_iou(*options.iou);
  if (options.max_detections) request.set_max_detections(*options.max_detections);
  ASSIGN_OR_RETURN(const std::vector<int> ids, SelectClasses(model, options.classes));
  request.mutable_class_ids()->Add(ids.begin(), ids.end());
  return request;
}

absl::StatusOr<std::unique_ptr<Format>> MakeFormat(const DetectOptions& options,
                                                   const v1::Model& model,
                                                   const std::vector<Input>& inputs) {
  if (options.format == "table") return TableFormat();
  if (options.format == "jsonl") return JsonLinesFormat();
  if (options.format == "yolo") {
    // A folder counts as many, so that the output's shape does not depend on what is in it.
    const bool one_file = inputs.size() == 1 && inputs[0].path == options.paths[0];
    return YoloFormat(/*name_images=*/!one_file);
  }
  const std::vector<std::string> labels(model.labels().begin(), model.labels().end());
  if (options.annotations.empty()) return CocoFormat(CocoIds::ByConvention(labels));
  constexpr uint64_t kMaxAnnotationBytes = uint64_t{4} << 30;
  ASSIGN_OR_RETURN(const std::string json, ReadFile(options.annotations, kMaxAnnotationBytes));
  absl::StatusOr<CocoIds> ids = CocoIds::FromAnnotations(json, labels);
  RETURN_IF_ERROR(About(options.annotations, ids.status()));
  return CocoFormat(*std::move(ids));
}

absl::StatusOr<std::vector<Saver>> MakeSavers(const DetectOptions& options,
                                              const std::vector<Input>& inputs) {
  std::vector<Saver> savers;
  for (const auto& [kind, folder] : {std::pair(Saver::Kind::kPictures, options.draw_folder),
                                     std::pair(Saver::Kind::kLabels, options.labels_folder)}) {
    if (folder.empty()) continue;
    ASSIGN_OR_RETURN(Saver saver, Saver::Create(kind, folder, inputs));
    savers.push_back(std::move(saver));
  }
  return savers;
}

// One batch at work in every lane and one on its way, but not so many as to crowd out others.
size_t JobsToKeepBusy(const v1::GetStatusResponse& server) {
  size_t images = 0;
  for (const v1::Device& device : server.devices()) images += device.lanes() * device.max_batch();
  return std::clamp<size_t>(2 * images, 4, 32);
}

}  // namespace

absl::Status RunDetect(const std::string& address, const DetectOptions& options) {
  const Client client(address);
  ASSIGN_OR_RETURN(const v1::GetStatusResponse server, client.GetStatus());
  ASSIGN_OR_RETURN(const v1::Model model, SelectModel(server, options.model));
  ASSIGN_OR_RETURN(const v1::DetectRequest blank, RequestWithoutImage(options, model));
  const std::vector<Input> inputs = ListInputs(options.paths);
  ASSIGN_OR_RETURN(std::unique_ptr<Format> format, MakeFormat(options, model, inputs));
  ASSIGN_OR_RETURN(const std::vector<Saver> savers, MakeSavers(options, inputs));

  const auto detect = [&](size_t index) -> Outcome {
    absl::StatusOr<std::string> bytes = inputs[index].Read(server.limits().max_request_bytes());
    if (!bytes.ok()) return {bytes.status()};
    v1::DetectRequest request = blank;
    request.set_encoded(*std::move(bytes));
    Outcome outcome{client.Detect(request, std::chrono::seconds(options.timeout_s))};
    if (!outcome.reply.ok()) return outcome;
    for (const Saver& saver : savers) {
      const absl::Status saved = saver.Save(index, request.encoded(), *outcome.reply);
      outcome.saving.Update(saved);
      if (const OutputPath& output = saver.output(index); saved.ok() && output.renamed) {
        outcome.notes.push_back("saved as " + output.path.string() + ", its own name being in use");
      }
    }
    return outcome;
  };
  Report report(std::move(format), inputs.size());
  return report.Finish(ForEachInOrder(inputs.size(),
                                      options.jobs > 0 ? options.jobs : JobsToKeepBusy(server),
                                      detect, [&](size_t index, const Outcome& outcome) {
                                        return report.Add(inputs[index].path, outcome);
                                      }));
}

}  // namespace yolo::client
