#ifndef YOLO_SYSTEM_SHA256_H_
#define YOLO_SYSTEM_SHA256_H_

#include <istream>
#include <string>
#include <string_view>

namespace yolo {

// Both return 64 lower-case hexadecimal digits.
std::string Sha256(std::string_view bytes);
// Hashes what is left of `stream`, in constant memory.
std::string Sha256(std::istream& stream);

}  // namespace yolo

#endif  // YOLO_SYSTEM_SHA256_H_
