#ifndef YOLO_SYSTEM_LOG_H_
#define YOLO_SYSTEM_LOG_H_

#include <cerrno>
#include <iostream>

#include "absl/strings/str_cat.h"

namespace yolo {

// One line on standard error, after the program's name. Lines from several threads do not mix.
template <typename... Parts>
void Log(const Parts&... parts) {
  std::cerr << absl::StrCat(program_invocation_short_name, ": ", parts..., "\n");
}

}  // namespace yolo

#endif  // YOLO_SYSTEM_LOG_H_
