#include "client/formats/text.h"

#include <utf8cpp/utf8.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "system/status.h"

namespace yolo::client {
namespace {

bool IsControl(uint32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) ||  // C0, DEL and C1.
         (c >= 0x2028 && c <= 0x202e) ||          // Line breaks and directional overrides.
         (c >= 0x2066 && c <= 0x2069);            // Directional isolates.
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string shown;
  for (auto next = text.begin(); next != text.end();) {
    for (const auto valid_end = utf8::find_invalid(next, text.end()); next != valid_end;) {
      const uint32_t character = utf8::next(next, valid_end);
      if (!IsControl(character)) {
        utf8::append(character, std::back_inserter(shown));
      } else if (character < 0x80) {
        absl::StrAppendFormat(&shown, "\\x%02x", character);
      } else {
        absl::StrAppendFormat(&shown, "\\u%04x", character);
      }
    }
    if (next != text.end()) absl::StrAppendFormat(&shown, "\\x%02x", static_cast<uint8_t>(*next++));
  }
  return shown;
}

std::string JsonLine(const nlohmann::ordered_json& value) {
  return value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                    nlohmann::ordered_json::error_handler_t::replace);
}

std::string Count(size_t count, const std::string& noun) {
  return WithCommas(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace yolo::client
