#include "client/cli/console.h"

#include <cerrno>
#include <cstdio>

#include "client/formats/text.h"

namespace yolo::client {

absl::Status Print(std::string_view results) {
  if (std::fwrite(results.data(), 1, results.size(), stdout) != results.size() ||
      std::fflush(stdout) != 0) {
    return absl::ErrnoToStatus(errno, "cannot write to standard output");
  }
  return absl::OkStatus();
}

void Note(std::string_view message) {
  std::fprintf(stderr, "yolo-client: %s\n", Printable(message).c_str());
}

}  // namespace yolo::client
