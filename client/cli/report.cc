#include "client/cli/report.h"

#include "client/cli/console.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {

absl::Status Report::Add(const std::string& image, const Outcome& outcome) {
  if (absl::IsUnavailable(outcome.reply.status())) return outcome.reply.status();
  const absl::StatusOr<std::string> text =
      outcome.reply.ok() ? format_->Detected(image, *outcome.reply) : outcome.reply.status();
  RETURN_IF_ERROR(Print(text.ok() ? *text : format_->Failed(image, text.status())));

  for (const std::string& note : outcome.notes) Note(absl::StrCat(image, ": ", note));
  if (const absl::Status& failure = text.ok() ? outcome.saving : text.status(); !failure.ok()) {
    Note(absl::StrCat(image, ": ", failure.message()));
    ++failures_;
  }
  if (outcome.reply.ok() && outcome.reply->top_k_reached()) ++crowded_;
  ++done_;
  return absl::OkStatus();
}

absl::Status Report::Finish(const absl::Status& stopped) {
  const absl::Status ended = Print(format_->End());
  if (crowded_ > 0) {
    Note(Count(crowded_, "image") +
         " had more candidate boxes than the model considers, so the weakest were left out. A "
         "higher --threshold avoids that.");
  }
  const std::string of_all = " of " + Count(images_, "image");
  RETURN_IF_ERROR(About("stopped after " + WithCommas(done_) + of_all, stopped));
  RETURN_IF_ERROR(ended);
  return failures_ == 0 ? absl::OkStatus()
                        : absl::UnknownError(WithCommas(failures_) + of_all + " failed");
}

}  // namespace yolo::client
