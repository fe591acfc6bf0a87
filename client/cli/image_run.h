#ifndef YOLO_CLIENT_CLI_IMAGE_RUN_H_
#define YOLO_CLIENT_CLI_IMAGE_RUN_H_

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/in_order.h"
#include "client/cli/inputs.h"
#include "client/cli/report.h"
#include "client/client.h"
#include "client/formats/format.h"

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
    request.mutable_class_ids()->Add(class_ids.begin(), class_ids.end());
    return request;
  }

  // Puts each input into a copy of `blank`, gets its Outcome from `ask(index, request)` on several
  // threads, and prints them in order. Stops early only if the server or standard output is gone.
  template <typename Request, typename Reply, typename Ask>
  absl::Status SendAll(const Request& blank, Format<Reply>& format, Ask ask) const {
    const auto send = [&](size_t index) -> Outcome<Reply> {
      absl::StatusOr<std::string> bytes = inputs[index].Read(max_request_bytes);
      if (!bytes.ok()) return {bytes.status()};
      Request request = blank;
      request.set_encoded(*std::move(bytes));
      return ask(index, request);
    };
    Report report(inputs.size());
    const auto print = [&](size_t index, const Outcome<Reply>& outcome) -> absl::Status {
      if (absl::IsUnavailable(outcome.reply.status())) return outcome.reply.status();
      const std::string image = inputs[index].path;
      const absl::StatusOr<std::string> text =
          outcome.reply.ok() ? format.Answered(image, *outcome.reply) : outcome.reply.status();
      if (text.ok()) return report.Add(image, *text, outcome.notes, outcome.saving);
      return report.Add(image, format.Failed(image, text.status()), outcome.notes, text.status());
    };
    const absl::Status stopped = ForEachInOrder(inputs.size(), jobs, send, print);
    return report.Finish(format.End(), stopped);
  }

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
