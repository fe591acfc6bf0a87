// Results go to standard output, and everything else to standard error.
#ifndef YOLO_CLIENT_CLI_CONSOLE_H_
#define YOLO_CLIENT_CLI_CONSOLE_H_

#include <string_view>

#include "absl/status/status.h"

namespace yolo::client {

// Flushes, so that a reader gets each result as it comes and a full disk is noticed.
absl::Status Print(std::string_view results);

// One line, whatever `message` holds.
void Note(std::string_view message);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_CLI_CONSOLE_H_
