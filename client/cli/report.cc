#include "client/cli/report.h"

#include "client/cli/console.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {

absl::Status Report::Add(const std::string& image, const std::string& text,
                         const std::vector<std::string>& notes, const absl::Status& failure) {
  RETURN_IF_ERROR(Print(text));
  for (const std::string& note : notes) Note(absl::StrCat(image, ": ", note));
  if (!failure.ok()) {
    Note(absl::StrCat(image, ": ", failure.message()));
    ++failures_;
  }
  ++done_;
  return absl::OkStatus();
}

absl::Status Report::Finish(const std::string& ending, const absl::Status& stopped) const {
  const absl::Status ended = Print(ending);
  const std::string of_all = " of " + Count(images_, "image");
  RETURN_IF_ERROR(About("stopped after " + WithCommas(done_) + of_all, stopped));
  RETURN_IF_ERROR(ended);
  return failures_ == 0 ? absl::OkStatus()
                        : absl::UnknownError(WithCommas(failures_) + of_all + " failed");
}

}  // namespace yolo::client
