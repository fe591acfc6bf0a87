#ifndef YOLO_SYSTEM_TOKENS_H_
#define YOLO_SYSTEM_TOKENS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo {

// Bearer tokens, one on each line, apart from blank lines and those that start with #. There is at
// least one. A failure names `source` and the line, but never any content.
absl::StatusOr<std::vector<std::string>> ParseTokens(const std::string& source,
                                                     const std::string& text);
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path);

}  // namespace yolo

#endif  // YOLO_SYSTEM_TOKENS_H_
