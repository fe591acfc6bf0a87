#ifndef YOLO_SERVER_MODELS_MODEL_STORE_H_
#define YOLO_SERVER_MODELS_MODEL_STORE_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/models/served_model.h"

namespace yolo::server {

// The models that a server offers now. A request keeps the version that it found. Thread-safe.
class ModelStore {
 public:
  using Models = std::vector<std::shared_ptr<const ServedModel>>;

  // In place of any with the same name.
  void Put(std::shared_ptr<const ServedModel> model);
  void Remove(const std::string& name);
  // Why files could not be loaded.
  void SetErrors(std::vector<std::string> errors);

  // Sorted by name.
  Models models() const;
  std::vector<std::string> errors() const;

  // An empty `name` stands for the only model. A failure lists the names to choose from.
  absl::StatusOr<std::shared_ptr<const ServedModel>> Find(const std::string& name) const;

 private:
  std::string NamesForMessage() const;

  mutable std::mutex mutex_;  // Guards the fields below.
  Models models_;
  std::vector<std::string> errors_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_MODELS_MODEL_STORE_H_
