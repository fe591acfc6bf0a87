#include <atomic>

#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/image_run.h"
#include "client/cli/saver.h"
#include "client/formats/text.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::client {
namespace {

absl::StatusOr<std::unique_ptr<DetectFormat>> MakeFormat(const DetectOptions& options,
                                                         const v1::Model& model,
                                                         const std::vector<Input>& inputs) {
  if (options.format == "table") return TableFormat<v1::DetectResponse>();
  if (options.format == "jsonl") return JsonLinesFormat<v1::DetectResponse>();
  if (options.format == "yolo") {
    // A folder counts as many, so that the output's shape does not depend on what is in it.
    const bool one_file = inputs.size() == 1 && inputs[0].path == options.paths[0];
    return YoloFormat(/*name_images=*/!one_file);
  }
  const std::vector<std::string> labels(model.labels().begin(), model.labels().end());
  if (options.annotations.empty()) return CocoFormat(image::CocoIds::ByConvention(labels));
  constexpr uint64_t kMaxAnnotationBytes = uint64_t{4} << 30;
  ASSIGN_OR_RETURN(const std::string json, ReadFile(options.annotations, kMaxAnnotationBytes));
  absl::StatusOr<image::CocoIds> ids = image::CocoIds::FromAnnotations(json, labels);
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

bool Renumbers(const v1::DetectResponse& reply, const v1::Model& model) {
  return reply.model_digest() != model.digest() &&
         std::ranges::any_of(reply.detections(), [&](const v1::Detection& it) {
           return it.class_id() >= model.labels_size() || model.labels(it.class_id()) != it.label();
         });
}

}  // namespace

absl::Status RunDetect(const Client& client, const DetectOptions& options) {
  ASSIGN_OR_RETURN(const ImageRun run, ImageRun::Plan(client, options, v1::TASK_DETECT));
  ASSIGN_OR_RETURN(const v1::DetectRequest blank, run.BlankRequest(options));
  ASSIGN_OR_RETURN(const auto format, MakeFormat(options, run.model, run.inputs));
  ASSIGN_OR_RETURN(Report report,
                   run.Begin(blank, absl::StrJoin({options.format, options.annotations,
                                                   options.draw_folder, options.labels_folder},
                                                  "\n")));
  // Images of earlier runs keep the files that they were given then.
  std::vector<Input> in_turn;
  std::vector<size_t> turns(run.inputs.size());
  for (const auto* part : {&report.earlier(), &report.left()}) {
    for (const size_t index : *part) {
      turns[index] = in_turn.size();
      in_turn.push_back(run.inputs[index]);
    }
  }
  ASSIGN_OR_RETURN(const std::vector<Saver> savers, MakeSavers(options, in_turn));
  const bool writes_ids =
      options.format == "coco" || options.format == "yolo" || !options.labels_folder.empty();

  std::atomic<size_t> crowded = 0;
  const auto detect = [&](size_t index, const v1::DetectRequest& request) {
    Outcome<v1::DetectResponse> outcome{client.Detect(request, run.timeout)};
    if (!outcome.reply.ok()) return outcome;
    if (writes_ids && Renumbers(*outcome.reply, run.model)) {
      outcome.reply = absl::AbortedError(
          "a new version of the model numbers its classes otherwise, and this output has only the "
          "numbers");
      return outcome;
    }
    if (outcome.reply->top_k_reached()) ++crowded;
    for (const Saver& saver : savers) {
      const absl::Status saved = saver.Save(turns[index], request.encoded(), *outcome.reply);
      outcome.saving.Update(saved);
      if (const OutputPath& output = saver.output(turns[index]); saved.ok() && output.renamed) {
        outcome.notes.push_back("saved as " + output.path.string() + ", its own name being in use");
      }
    }
    return outcome;
  };
  absl::Status status = run.SendAll(report, blank, *format, detect);
  if (crowded > 0) {
    Note(Count(crowded, "image") +
         " had more candidate boxes than the model considers, so the weakest were left out. A "
         "higher --threshold avoids that.");
  }
  return status;
}

}  // namespace yolo::client
