#include "system/tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo {

absl::StatusOr<std::vector<std::string>> ParseTokens(const std::string& source,
                                                     const std::string& text) {
  std::vector<std::string> tokens;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const absl::string_view token = absl::StripAsciiWhitespace(line);
    if (token.empty() || token.front() == '#') continue;
    if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
      return Invalid(
          source, ", line ", number,
          ": a token is ASCII without spaces. Put one on each line, and save the file as UTF-8.");
    }
    tokens.emplace_back(token);
  }
  if (tokens.empty()) return Invalid(source, " has no token");
  return tokens;
}

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, /*max_bytes=*/16 << 20));
  return ParseTokens(path, text);
}

}  // namespace yolo
