#ifndef YOLO_SYSTEM_TOKENS_H_
#define YOLO_SYSTEM_TOKENS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo {

struct Tokens {
  std::vector<std::string> good;
  // Of the first line that is no token, or if there is none at all. It never has any content.
  absl::Status complaint;
};

// Bearer tokens, one on each line, apart from blank lines and those that start with #.
Tokens ParseTokens(const std::string& source, const std::string& text);
absl::StatusOr<Tokens> ReadTokens(const std::filesystem::path& path);

}  // namespace yolo

#endif  // YOLO_SYSTEM_TOKENS_H_
