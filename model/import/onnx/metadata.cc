#include "model/import/onnx/metadata.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace yolo::model::onnx {
namespace {

// JSON writes a character beyond U+FFFF as two escapes, which CUnescape refuses.
std::string WithSurrogatesJoined(absl::string_view rest) {
  const auto unit = [&](size_t at) {
    uint32_t value = 0;
    if (at + 6 <= rest.size() && rest.substr(at, 2) == "\\u") {
      std::from_chars(&rest[at + 2], rest.data() + at + 6, value, 16);
    }
    return value;
  };
  std::string joined;
  while (!rest.empty()) {
    size_t taken = rest[0] == '\\' && rest.size() > 1 ? 2 : 1;
    if (unit(0) >> 10 == 0xD800 >> 10 && unit(6) >> 10 == 0xDC00 >> 10) {
      utf8::append(0x10000 + ((unit(0) & 1023) << 10) + (unit(6) & 1023),
                   std::back_inserter(joined));
      taken = 12;
    } else {
      joined.append(rest.data(), taken);
    }
    rest.remove_prefix(taken);
  }
  return joined;
}

// Takes a quoted string or a number, and the blank space around it, off the front of `rest`.
std::optional<std::string> TakeItem(absl::string_view& rest) {
  rest = absl::StripLeadingAsciiWhitespace(rest);
  if (rest.empty()) return std::nullopt;
  const bool quoted = rest[0] == '\'' || rest[0] == '"';
  size_t end = quoted ? 1 : std::min(rest.find_first_not_of("0123456789"), rest.size());
  while (quoted && end < rest.size() && rest[end] != rest[0]) end += rest[end] == '\\' ? 2 : 1;
  if (end == 0 || (quoted && end >= rest.size())) return std::nullopt;
  // Python's \xNN is a character, where C's is a byte.
  const std::string escaped = absl::StrReplaceAll(
      WithSurrogatesJoined(quoted ? rest.substr(1, end - 1) : rest.substr(0, end)),
      {{"\\\\", "\\\\"}, {"\\x", "\\u00"}, {"\\/", "/"}});
  rest = absl::StripLeadingAsciiWhitespace(rest.substr(end + (quoted ? 1 : 0)));
  std::string text;
  if (!absl::CUnescape(escaped, &text) || !utf8::is_valid(text.begin(), text.end()))
    return std::nullopt;
  return text;
}

absl::string_view WithoutBrackets(absl::string_view literal) {
  literal = absl::StripAsciiWhitespace(literal);
  return literal.size() < 2 ? ""
                            : absl::StripAsciiWhitespace(literal.substr(1, literal.size() - 2));
}

}  // namespace

std::vector<std::string> ParseNames(const std::string& literal) {
  std::map<size_t, std::string> by_id;
  for (absl::string_view rest = WithoutBrackets(literal); !rest.empty();) {
    size_t id = by_id.size();
    std::optional<std::string> item = TakeItem(rest);
    if (item && absl::ConsumePrefix(&rest, ":")) {
      item = absl::SimpleAtoi(*item, &id) ? TakeItem(rest) : std::nullopt;
    }
    if (!item || !(rest.empty() || absl::ConsumePrefix(&rest, ","))) return {};
    std::ranges::replace_if(*item, absl::ascii_iscntrl, ' ');
    by_id[id] = *item;
  }
  std::vector<std::string> names;
  for (const auto& [id, name] : by_id) {
    if (id != names.size()) return {};
    names.push_back(name);
  }
  return names;
}

std::optional<image::Size> ParseImageSize(const std::string& literal) {
  const std::pair<std::string, std::string> sides = absl::StrSplit(WithoutBrackets(literal), ',');
  image::Size size;
  if (!absl::SimpleAtoi(sides.first, &size.height) ||
      !absl::SimpleAtoi(sides.second, &size.width)) {
    return std::nullopt;
  }
  return size;
}

}  // namespace yolo::model::onnx
