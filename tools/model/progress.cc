#include "tools/model/progress.h"

#include <unistd.h>

#include <iostream>

#include "absl/strings/str_cat.h"

namespace yolo::tools {
namespace {

constexpr char kEraseLine[] = "\r\033[K";

}  // namespace

Progress::Progress(const std::string& doing, int total, const char* thing)
    : total_(total), in_place_(isatty(STDERR_FILENO) != 0) {
  std::cerr << doing << " " << total << " " << thing << (total == 1 ? "\n" : "s\n");
}

Progress::~Progress() {
  if (in_place_) std::cerr << kEraseLine;
}

void Progress::Advance() {
  const std::lock_guard lock(mutex_);
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < std::chrono::milliseconds(in_place_ ? 100 : 5000)) return;
  shown_ = now;
  std::cerr << absl::StrCat(in_place_ ? kEraseLine : "", "  ", done_, " of ", total_,
                            in_place_ ? "" : "\n");
}

}  // namespace yolo::tools
