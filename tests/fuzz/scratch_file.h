// For parsers that take a path.
#ifndef YOLO_TESTS_FUZZ_SCRATCH_FILE_H_
#define YOLO_TESTS_FUZZ_SCRATCH_FILE_H_

#include <filesystem>
#include <fstream>
#include <string>

#include "tests/fuzz/target.h"

namespace yolo::fuzz {

// A temporary file, alone in its folder, since a model may name the files beside it.
class ScratchFile {
 public:
  ScratchFile() {
    std::string folder = std::filesystem::temp_directory_path() / "yolo-fuzz-XXXXXX";
    Expect(mkdtemp(folder.data()) != nullptr, "there is a temporary folder");
    path_ = folder + "/input";
  }
  ScratchFile(const ScratchFile&) = delete;
  ~ScratchFile() { std::filesystem::remove_all(path_.parent_path()); }

  const std::filesystem::path& With(const std::string& bytes) const {
    std::filesystem::remove(path_);  // Truncating it instead makes ext4 write it to the disk.
    Expect((std::ofstream(path_, std::ios::binary) << bytes << std::flush).good(),
           "the temporary folder has room");
    return path_;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace yolo::fuzz

#endif  // YOLO_TESTS_FUZZ_SCRATCH_FILE_H_
