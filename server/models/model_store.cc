#include "server/models/model_store.h"

#include <algorithm>

#include "server/text.h"
#include "system/status.h"

namespace yolo::server {
namespace {

// Clients refuse a status message of more than a few kilobytes.
constexpr size_t kMaxListBytes = 500;

}  // namespace

// Here and in Remove, the old version is destroyed after the lock is released.
void ModelStore::Put(std::shared_ptr<const ServedModel> model) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::lower_bound(models_, model->name, {}, &ServedModel::name);
  place != models_.end() && (*place)->name == model->name ? place->swap(model)
                                                          : void(models_.insert(place, model));
}

void ModelStore::Remove(const std::string& name) {
  const Models before = models();
  const std::lock_guard lock(mutex_);
  std::erase_if(models_, [&](const auto& model) { return model->name == name; });
}

void ModelStore::SetErrors(std::vector<std::string> errors) {
  const std::lock_guard lock(mutex_);
  errors_ = std::move(errors);
}

ModelStore::Models ModelStore::models() const {
  const std::lock_guard lock(mutex_);
  return models_;
}

std::vector<std::string> ModelStore::errors() const {
  const std::lock_guard lock(mutex_);
  return errors_;
}

absl::StatusOr<std::shared_ptr<const ServedModel>> ModelStore::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (models_.empty())
    return absl::NotFoundError("model: this server's folder of models is empty.");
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
