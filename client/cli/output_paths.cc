#include "client/cli/output_paths.h"

#include <sys/stat.h>

#include <map>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace yolo::client {
namespace {

namespace fs = std::filesystem;

using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> IdOf(const fs::path& path) {
  struct stat about {};
  if (stat(path.c_str(), &about) != 0) return std::nullopt;
  return FileId{about.st_dev, about.st_ino};
}

class Claims {
 public:
  explicit Claims(const std::vector<Input>& inputs) {
    for (const Input& input : inputs) {
      if (const auto id = IdOf(input.path)) inputs_.insert(*id);
    }
  }

  bool Claim(const fs::path& path) {
    if (const auto id = IdOf(path); id && inputs_.contains(*id)) return false;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    return outputs_.insert(absl::AsciiStrToLower((error ? path : real).string())).second;
  }

 private:
  std::set<FileId> inputs_;
  std::set<std::string> outputs_;
};

fs::path Alternative(const fs::path& path, int number) {
  const std::string mark = number == 1 ? ".detected" : absl::StrCat(".detected-", number);
  return path.parent_path() / (path.stem().string() + mark + path.extension().string());
}

}  // namespace

std::vector<OutputPath> ChooseOutputPaths(const std::vector<Input>& inputs, const fs::path& folder,
                                          absl::FunctionRef<fs::path(fs::path)> name_for) {
  Claims claims(inputs);
  std::vector<OutputPath> outputs;
  for (const Input& input : inputs) {
    const fs::path wanted = folder / name_for(input.name);
    outputs.push_back({wanted, !claims.Claim(wanted)});
  }
  // Only now, so that an alternative never takes a later input's own name.
  std::map<fs::path, int> alternatives_tried;
  for (OutputPath& output : outputs) {
    if (!output.renamed) continue;
    const fs::path wanted = output.path;
    do {
      output.path = Alternative(wanted, ++alternatives_tried[wanted]);
    } while (!claims.Claim(output.path));
  }
  return outputs;
}

}  // namespace yolo::client
