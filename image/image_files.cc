#include "image/image_files.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/ascii.h"

namespace yolo::image {
namespace {

namespace fs = std::filesystem;

bool HasImageEnding(const fs::path& path) {
  static constexpr auto kEndings =
      std::to_array<std::string_view>({".bmp", ".jfif", ".jpe", ".jpeg", ".jpg", ".png", ".webp"});
  return std::ranges::count(kEndings, absl::AsciiStrToLower(path.extension().string())) != 0;
}

absl::Status Collect(const fs::path& folder, std::vector<fs::path>& found) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) continue;
    std::error_code unknown;
    if (entry->is_directory(unknown)) {
      // A link to a folder could lead in a circle.
      if (entry->is_symlink(unknown)) continue;
      if (absl::Status status = Collect(path, found); !status.ok()) return status;
    } else if (HasImageEnding(path) && !entry->is_other(unknown)) {
      // A dangling link is kept, so that its reader reports it. A pipe would block the reader.
      found.push_back(path);
    }
  }
  return error ? absl::ErrnoToStatus(error.value(), folder.string()) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> FindImages(const fs::path& folder) {
  std::vector<fs::path> found;
  if (absl::Status status = Collect(folder, found); !status.ok()) return status;
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace yolo::image
