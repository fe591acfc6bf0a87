#ifndef YOLO_MODEL_IMPORT_TEXT_LINES_H_
#define YOLO_MODEL_IMPORT_TEXT_LINES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::model {

// The lines of a UTF-8 file as any editor saves it: without the byte order mark, line endings of
// any kind, or blank space at either end. Element i is line i + 1. Other encodings are refused.
absl::StatusOr<std::vector<std::string>> ReadLines(const std::filesystem::path& path);

// Users' text in quotes, cut short and with control characters escaped, for a message.
std::string Quoted(const std::string& text, size_t max_bytes = 60);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_TEXT_LINES_H_
