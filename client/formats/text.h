// File names are any bytes and labels are any text. These make both safe to show.
#ifndef YOLO_CLIENT_FORMATS_TEXT_H_
#define YOLO_CLIENT_FORMATS_TEXT_H_

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace yolo::client {

// One line of UTF-8 that a terminal will not act on. Bytes that are not UTF-8 become \xNN;
// characters that control the terminal, break the line or reorder it become \xNN or \uNNNN.
std::string Printable(std::string_view text);

// One line of ASCII. Bytes that are not UTF-8 become U+FFFD.
std::string JsonLine(const nlohmann::ordered_json& value);

// "1 image", "1,200 images".
std::string Count(size_t count, const std::string& noun);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_FORMATS_TEXT_H_
