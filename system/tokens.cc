#include "system/tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo {

Tokens ParseTokens(const std::string& source, const std::string& text) {
  Tokens tokens;
  int number = 0;
  const std::string lines =
      absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    const absl::string_view token = absl::StripAsciiWhitespace(line);
    if (token.empty() || token.front() == '#') continue;
    if (std::ranges::all_of(token, absl::ascii_isgraph)) {
      tokens.good.emplace_back(token);
    } else {
      tokens.complaint.Update(Invalid(
          source, ", line ", number,
          ": a token is ASCII without spaces. Put one on each line, and save the file as UTF-8."));
    }
  }
  if (tokens.good.empty()) tokens.complaint.Update(Invalid(source, " has no token"));
  return tokens;
}

absl::StatusOr<Tokens> ReadTokens(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, /*max_bytes=*/16 << 20));
  return ParseTokens(path, text);
}

}  // namespace yolo
