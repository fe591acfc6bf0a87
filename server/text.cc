#include "server/text.h"

#include <nlohmann/json.hpp>

namespace yolo::server {
namespace {

constexpr size_t kMaxQuotedBytes = 120;

}  // namespace

bool IsUtf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string Quoted(const std::string& text) {
  const nlohmann::json cut =
      text.substr(0, kMaxQuotedBytes) + (text.size() > kMaxQuotedBytes ? "..." : "");
  return cut.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false,
                  nlohmann::json::error_handler_t::replace);
}

}  // namespace yolo::server
