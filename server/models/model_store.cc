#include "server/models/model_store.h"

#include <algorithm>

#include "server/text.h"
#include "system/status.h"

namespace yolo::server {
namespace {

namespace fs = std::filesystem;

// Clients refuse a status message of more than a few kilobytes.
constexpr size_t kMaxListBytes = 500;

absl::StatusOr<std::vector<fs::path>> FindModelFiles(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};

  std::vector<fs::path> files;
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    const fs::path& file = entry->path();
    if (file.extension() == ".yolo" && !file.filename().string().starts_with('.')) {
      files.push_back(file);
    }
  }
  if (error) return Invalid(path.string(), ": ", error.message());
  if (files.empty()) {
    return absl::NotFoundError(path.string() +
                               ": no .yolo file in this folder. Make one with `yolo-model build` "
                               "or `yolo-model pull`.");
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

absl::StatusOr<ModelStore> ModelStore::Load(const fs::path& path,
                                            const device::cpu::CpuDevice& cpu) {
  ASSIGN_OR_RETURN(const std::vector<fs::path> files, FindModelFiles(path));
  Models models;
  for (const fs::path& file : files) {
    const std::string name = file.stem().string();
    if (!IsUtf8(name)) {
      return Invalid(Quoted(file.string()), ": a model's name must be UTF-8. Rename the file.");
    }
    ASSIGN_OR_RETURN(model::StoredPlan stored, model::ReadPlan(file));
    auto model = MakeServedModel(name, std::move(stored), cpu);
    RETURN_IF_ERROR(About(file.string(), model.status()));
    models.push_back(*std::move(model));
  }
  return ModelStore(std::move(models));
}

ModelStore::ModelStore(Models models) : models_(std::move(models)) {
  std::ranges::sort(models_, {}, &ServedModel::name);
}

absl::StatusOr<std::shared_ptr<const ServedModel>> ModelStore::Find(const std::string& name) const {
  if (name.empty()) {
    if (models_.size() == 1) return models_.front();
    return Invalid("model: not set, and this server has several. Name one of ", NamesForMessage());
  }
  const auto found = std::ranges::find(models_, name, &ServedModel::name);
  if (found != models_.end()) return *found;
  return absl::NotFoundError(
      absl::StrCat("model: there is no ", Quoted(name), ". This server has ", NamesForMessage()));
}

std::string ModelStore::NamesForMessage() const {
  std::string list;
  for (const auto& model : models_) {
    if (list.size() > kMaxListBytes) return list + " and more; GetStatus lists them all.";
    absl::StrAppend(&list, list.empty() ? "" : ", ", Quoted(model->name));
  }
  return list + ".";
}

}  // namespace yolo::server
