#include "server/models/model_folder.h"

#include <algorithm>

#include "server/text.h"
#include "system/log.h"
#include "system/status.h"

namespace yolo::server {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<fs::path>> FindModelFiles(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& file = entry->path();
    if (file.extension() == ".yolo" && !file.filename().string().starts_with('.'))
      files.push_back(file);
  }
  if (error) return Invalid(folder.string(), ": ", error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace

absl::Status ModelFolder::LoadAll() {
  std::error_code left_to_reading;
  is_folder_ = fs::is_directory(path_, left_to_reading);
  ASSIGN_OR_RETURN(const std::vector<fs::path> paths,
                   is_folder_ ? FindModelFiles(path_) : std::vector{path_});
  if (paths.empty()) {
    return absl::NotFoundError(
        path_.string() +
        ": no .yolo file in this folder. Make one with `yolo-model build` or `yolo-model pull`.");
  }
  for (const fs::path& path : paths) {
    File& file = files_[path];
    file.seen = file.tried = StampOf(path);
    RETURN_IF_ERROR(Load(path, file, [](const auto& /*model*/) { return absl::OkStatus(); }));
  }
  return absl::OkStatus();
}

void ModelFolder::Update(Clock::time_point now, const WarmUp& warm_up) {
  const auto complain = [](absl::Status& known, const absl::Status& status) {
    if (std::exchange(known, status) != status && !status.ok())
      Log("not loaded: ", OneLine(absl::StrCat(status.message())));
  };
  const absl::StatusOr<std::vector<fs::path>> paths =
      is_folder_ ? FindModelFiles(path_) : std::vector{path_};
  complain(listing_, paths.status());
  for (const fs::path& path : paths.value_or(std::vector<fs::path>())) {
    File& file = files_[path];
    file.last_there = now;
    const FileStamp stamp = StampOf(path);
    if (std::exchange(file.seen, stamp) != stamp || std::exchange(file.tried, stamp) == stamp)
      continue;
    complain(file.error, Load(path, file, warm_up));
  }

  std::vector<std::string> errors;
  if (!listing_.ok()) errors.emplace_back(listing_.message());
  for (auto entry = files_.begin(); entry != files_.end();) {
    auto& [path, file] = *entry;
    // The wait counts from the first miss, however long ago the last look was.
    if (!listing_.ok() || file.last_there == now || std::exchange(file.seen, {}) != FileStamp())
      file.last_there = now;
    if (now - file.last_there < kMissingBeforeUnload) {
      if (!file.error.ok()) errors.emplace_back(file.error.message());
      ++entry;
      continue;
    }
    if (!file.digest.empty())
      Log("model ", Quoted(path.stem()), ": unloaded, as its file has gone");
    store_.Remove(path.stem());
    entry = files_.erase(entry);
  }
  store_.SetErrors(std::move(errors));
}

absl::Status ModelFolder::Load(const fs::path& path, File& file, const WarmUp& warm_up) {
  const std::string name = path.stem();
  if (!IsUtf8(name))
    return Invalid(Quoted(path), ": a model's name must be UTF-8. Rename the file.");
  if (std::error_code missing; fs::is_other(path, missing))
    return Invalid(path.string(), ": not an ordinary file");
  ASSIGN_OR_RETURN(model::StoredPlan stored, model::ReadPlan(path));
  if (stored.digest == file.digest) return absl::OkStatus();
  const absl::StatusOr<std::shared_ptr<const ServedModel>> made =
      MakeServedModel(name, std::move(stored), cpu_);
  RETURN_IF_ERROR(About(path, made.ok() ? warm_up(*made) : made.status()));

  const ServedModel& model = **made;
  store_.Put(*made);
  file.digest = model.digest;
  Log("model ", Quoted(name), ": ", model.task(), ", ", model.network.input.width, "x",
      model.network.input.height, ", ", model.precision, ", ", model.network.labels.size(),
      " classes, digest ", model.digest);
  return absl::OkStatus();
}

}  // namespace yolo::server
