#include "server/text.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"

namespace yolo::server {
namespace {

constexpr size_t kMaxQuotedBytes = 120;
constexpr size_t kMaxLineBytes = 1000;

std::string AsJson(const std::string& text, size_t max_bytes) {
  const nlohmann::json cut = text.substr(0, max_bytes) + (text.size() > max_bytes ? "..." : "");
  return cut.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false,
                  nlohmann::json::error_handler_t::replace);
}

}  // namespace

bool IsUtf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string Quoted(const std::string& text) { return AsJson(text, kMaxQuotedBytes); }

std::string OneLine(const std::string& text) {
  const std::string json = AsJson(text, kMaxLineBytes);
  return absl::StrReplaceAll(json.substr(1, json.size() - 2),
                             {{R"(\")", R"(")"}, {R"(\\)", R"(\)"}});
}

}  // namespace yolo::server
