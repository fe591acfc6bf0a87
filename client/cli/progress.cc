#include "client/cli/progress.h"

#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "client/cli/console.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {

std::string ProgressText(size_t done, size_t total, size_t fresh, Seconds elapsed) {
  const double per_second = fresh / elapsed.count();
  const int64_t left = std::llround((total - done) / per_second);
  const std::string time = left >= 3600
                               ? absl::StrFormat("%d h %d min", left / 3600, left / 60 % 60)
                           : left >= 60 ? absl::StrFormat("%d min %d s", left / 60, left % 60)
                                        : absl::StrFormat("%d s", left);
  return absl::StrFormat("%s of %s, %.*f a second, %s left", WithCommas(done),
                         Count(total, "image"), per_second < 10 ? 1 : 0, per_second, time);
}

Progress::Progress(size_t done, size_t total, bool results_on_standard_output)
    : first_(done),
      done_(done),
      total_(total),
      in_place_(isatty(STDERR_FILENO) != 0 &&
                !(results_on_standard_output && isatty(STDOUT_FILENO) != 0)) {}

void Progress::Advance() {
  const Clock::time_point now = Clock::now();
  if (++done_ == total_ || now < next_) return;
  next_ = now + std::chrono::milliseconds(in_place_ ? 250 : 10'000);
  shown_ = true;
  const std::string text = ProgressText(done_, total_, done_ - first_, now - start_);
  in_place_ ? void(std::fputs(("\r\x1b[K" + text).c_str(), stderr)) : Note(text);
}

void Progress::Erase() {
  if (in_place_ && shown_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace yolo::client
