#ifndef YOLO_CLIENT_CLI_IMAGE_RUN_H_
#define YOLO_CLIENT_CLI_IMAGE_RUN_H_

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "client/cli/commands.h"
#include "client/cli/in_order.h"
#include "client/cli/inputs.h"
#include "client/cli/report.h"
#include "client/client.h"
#include "client/formats/format.h"
#include "system/status.h"

namespace yolo::client {

// What became of one image.
template <typename Reply>
struct Outcome {
  absl::StatusOr<Reply> reply;
  absl::Status saving;  // Of its picture and labels. The reply is printed regardless.
  std::vector<std::string> notes;
};

// One command's way through its images.
struct ImageRun {
  // Checks `options`, and `task` if it is specified, against what the server has, and lists the
  // inputs. Sends no image.
  static absl::StatusOr<ImageRun> Plan(const Client& client, const ImageOptions& options,
                                       v1::Task task);

  // With the fields that the calls share, less the image.
  template <typename Request>
  Request BlankRequest() const {
    Request request;
    request.set_model(model.name());
    if (threshold) request.set_threshold(*threshold);
    // By label where that says the same, since a new version of the model may number them
    // otherwise.
    for (const int id : class_ids) {
      std::ranges::count(model.labels(), model.labels(id)) == 1
          ? request.add_labels(model.labels(id))
          : request.add_class_ids(id);
    }
    if (bulk) request.set_priority(v1::PRIORITY_BULK);
    return request;
  }
  absl::StatusOr<v1::DetectRequest> BlankRequest(const BoxOptions& options) const;

  // Puts each input into a copy of `blank`, gets its Outcome from `ask(index, request)` on several
  // threads, and writes them in order. Stops early only if the server or the output is gone.
  template <typename Request, typename Reply, typename Ask>
  absl::Status SendAll(Report& report, const Request& blank, Format<Reply>& format, Ask ask) const {
    for (const auto& [image, written] : report.recalled()) format.Recall(image, written);
    const std::vector<size_t>& left = report.left();
    const auto send = [&](size_t place) -> Outcome<Reply> {
      absl::StatusOr<std::string> bytes = inputs[left[place]].Read(max_request_bytes);
      if (!bytes.ok()) return {bytes.status()};
      Request request = blank;
      request.set_encoded(*std::move(bytes));
      return ask(left[place], request);
    };
    const auto write = [&](size_t place, const Outcome<Reply>& outcome) -> absl::Status {
      const absl::Status& status = outcome.reply.status();
      if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status) || absl::IsAborted(status))
        return status;
      const std::string image = inputs[left[place]].path;
      if (!output.empty() && !outcome.saving.ok()) return report.Postpone(image, outcome.saving);
      const bool corrupt =
          absl::IsInvalidArgument(status) && absl::StartsWith(status.message(), "image: ");
      if (!output.empty() && !status.ok() && !corrupt) return report.Postpone(image, status);
      const absl::StatusOr<std::string> text =
          status.ok() ? format.Answered(image, *outcome.reply) : status;
      if (text.ok()) return report.Add(image, *text, outcome.notes, outcome.saving);
      return report.Add(image, format.Failed(image, text.status()), outcome.notes, text.status());
    };
    const absl::Status stopped = ForEachInOrder(left.size(), jobs, send, write);
    return report.Finish(format.End(), stopped);
  }

  // `settings` and `blank` are all that decides what is written for an image, apart from the model.
  absl::StatusOr<Report> Begin(const google::protobuf::Message& blank, std::string settings) const;

  std::string output;
  bool bulk = false;
  v1::Model model;
  std::optional<float> threshold;
  std::vector<int> class_ids;
  std::vector<Input> inputs;
  uint64_t max_request_bytes = 0;
  size_t jobs = 1;
  std::chrono::seconds timeout{};  // For each image.
};

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_IMAGE_RUN_H_
