// Making and passing on absl::Status values.
#ifndef YOLO_SYSTEM_STATUS_H_
#define YOLO_SYSTEM_STATUS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace yolo {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "`subject`: " before a failure's message.
inline absl::Status About(const std::string& subject, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(subject, ": ", status.message())};
}

// 1048576 as "1,048,576", for sizes in messages.
inline std::string WithCommas(uint64_t count) {
  std::string text = std::to_string(count);
  for (int at = static_cast<int>(text.size()) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

}  // namespace yolo

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failed_ = (expression); !failed_.ok()) return failed_; \
  } while (false)

#define YOLO_JOIN_EXPANDED(a, b) a##b
#define YOLO_JOIN(a, b) YOLO_JOIN_EXPANDED(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define YOLO_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);               \
  if (!result.ok()) return result.status();  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, ...) \
  YOLO_ASSIGN_VIA(YOLO_JOIN(result_, __LINE__), target, __VA_ARGS__)

#endif  // YOLO_SYSTEM_STATUS_H_
