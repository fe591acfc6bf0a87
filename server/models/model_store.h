#ifndef YOLO_SERVER_MODELS_MODEL_STORE_H_
#define YOLO_SERVER_MODELS_MODEL_STORE_H_

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/models/served_model.h"

namespace yolo::server {

// The models that a server offers. Thread-safe.
class ModelStore {
 public:
  using Models = std::vector<std::shared_ptr<const ServedModel>>;

  // Loads one .yolo file, or all that lie directly in a folder and are not hidden. Each is named by
  // its file's stem. Fails if any of them cannot be served, or if there is none.
  static absl::StatusOr<ModelStore> Load(const std::filesystem::path& path,
                                         const device::cpu::CpuDevice& cpu);

  // At least one model, with distinct names.
  explicit ModelStore(Models models);

  // Sorted by name.
  const Models& models() const { return models_; }

  // An empty `name` stands for the only model. A failure lists the names to choose from.
  absl::StatusOr<std::shared_ptr<const ServedModel>> Find(const std::string& name) const;

 private:
  std::string NamesForMessage() const;

  Models models_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_MODELS_MODEL_STORE_H_
