#ifndef YOLO_SERVER_MODELS_MODEL_FOLDER_H_
#define YOLO_SERVER_MODELS_MODEL_FOLDER_H_

#include <filesystem>
#include <functional>
#include <map>

#include "server/models/model_store.h"
#include "system/file_stamp.h"

namespace yolo::server {

// Keeps a ModelStore in step with one .yolo file, or with all that lie directly in a folder and are
// not hidden. Each is named by its file's stem. For one thread at a time.
class ModelFolder {
 public:
  // So that removing a file and then copying its next version interrupts nothing.
  static constexpr std::chrono::seconds kMissingBeforeUnload{2};

  // Readies a version on the other devices before it takes traffic, or says why it should take
  // none.
  using WarmUp = std::function<absl::Status(const std::shared_ptr<const ServedModel>&)>;

  // `cpu` and `store` must outlive it.
  ModelFolder(std::filesystem::path path, const device::cpu::CpuDevice& cpu, ModelStore& store)
      : path_(std::move(path)), cpu_(cpu), store_(store) {}

  // Fails if any of them cannot be served, or if there is none.
  absl::Status LoadAll();
  // Loads the files that have changed, once they have stayed the same from one call to the next.
  // One that fails leaves its old version serving. So does a folder that cannot be read.
  void Update(Clock::time_point now, const WarmUp& warm_up);

 private:
  struct File {
    FileStamp seen{};
    FileStamp tried{};
    Clock::time_point last_there;
    std::string digest;  // Of the version that serves.
    absl::Status error;
  };

  absl::Status Load(const std::filesystem::path& path, File& file, const WarmUp& warm_up);

  const std::filesystem::path path_;
  const device::cpu::CpuDevice& cpu_;
  ModelStore& store_;
  std::map<std::filesystem::path, File> files_;
  bool is_folder_ = false;
  absl::Status listing_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_MODELS_MODEL_FOLDER_H_
