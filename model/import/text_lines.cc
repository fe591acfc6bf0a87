#include "model/import/text_lines.h"

#include <utf8cpp/utf8.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::model {
namespace {

constexpr uint64_t kMaxTextBytes = 4 << 20;

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadLines(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(std::string text, ReadFile(path, kMaxTextBytes));
  // Text pasted from a web page brings no-break and zero-width spaces with it.
  absl::StrReplaceAll(
      {{"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}}, &text);
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!utf8::is_valid(lines[i].begin(), lines[i].end()) ||
        lines[i].find('\0') != std::string::npos) {
      return Invalid(path.string(), ":", i + 1, ": not UTF-8 text. Save the file as UTF-8.");
    }
    absl::StripAsciiWhitespace(&lines[i]);
  }
  return lines;
}

std::string Quoted(const std::string& text, size_t max_bytes) {
  const std::string start = text.substr(0, max_bytes);
  std::string valid;
  utf8::replace_invalid(start.begin(), start.end(), std::back_inserter(valid));
  return absl::StrCat("\"", absl::Utf8SafeCEscape(valid), text.size() > max_bytes ? "...\"" : "\"");
}

}  // namespace yolo::model
