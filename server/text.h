// Handling text that users chose.
#ifndef YOLO_SERVER_TEXT_H_
#define YOLO_SERVER_TEXT_H_

#include <string>

namespace yolo::server {

bool IsUtf8(const std::string& text);

// `text` as one short line of UTF-8 in double quotes, fit for a log or a status message: control
// characters are escaped, bytes that are not UTF-8 are replaced, and a long text is cut.
std::string Quoted(const std::string& text);

// The same without the quotes, for a message from elsewhere. It may be longer.
std::string OneLine(const std::string& text);

}  // namespace yolo::server

#endif  // YOLO_SERVER_TEXT_H_
