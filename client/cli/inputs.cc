#include "client/cli/inputs.h"

#include "absl/strings/strip.h"
#include "image/image_files.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::client {

namespace fs = std::filesystem;

absl::StatusOr<std::string> Input::Read(uint64_t max_bytes) const {
  absl::StatusOr<std::string> bytes = listing.ok() ? ReadFile(path, max_bytes) : listing;
  if (bytes.ok()) return bytes;
  const absl::Status& failure = bytes.status();
  const char* hint = absl::IsOutOfRange(failure) ? ", the server's --max-request-bytes" : "";
  return absl::Status(
      failure.code(),
      absl::StrCat(absl::StripPrefix(failure.message(), path.string() + ": "), hint));
}

std::vector<Input> ListInputs(const std::vector<std::string>& paths) {
  std::vector<Input> inputs;
  for (const fs::path path : paths) {
    if (std::error_code left_to_read; !fs::is_directory(path, left_to_read)) {
      inputs.push_back({path, path.filename()});
      continue;
    }
    const auto files = image::FindImages(path);
    if (!files.ok()) {
      inputs.push_back({path, {}, files.status()});
    } else if (files->empty()) {
      inputs.push_back(
          {path,
           {},
           absl::NotFoundError("no JPEG, PNG, WebP or BMP files in or below this folder")});
    } else {
      for (const fs::path& file : *files) inputs.push_back({file, file.lexically_relative(path)});
    }
  }
  return inputs;
}

}  // namespace yolo::client
