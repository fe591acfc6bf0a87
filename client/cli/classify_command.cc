#include "client/cli/commands.h"
#include "client/cli/image_run.h"
#include "system/status.h"

namespace yolo::client {

absl::Status RunClassify(const Client& client, const ClassifyOptions& options) {
  using Reply = v1::ClassifyResponse;
  ASSIGN_OR_RETURN(const ImageRun run, ImageRun::Plan(client, options, v1::TASK_CLASSIFY));
  auto blank = run.BlankRequest<v1::ClassifyRequest>();
  if (options.top) blank.set_top(*options.top);
  const auto format = options.format == "jsonl" ? JsonLinesFormat<Reply>() : TableFormat<Reply>();
  ASSIGN_OR_RETURN(Report report, run.Begin(blank, options.format));
  return run.SendAll(report, blank, *format,
                     [&](size_t /*index*/, const v1::ClassifyRequest& request) {
                       return Outcome<Reply>{client.Classify(request, run.timeout)};
                     });
}

}  // namespace yolo::client
