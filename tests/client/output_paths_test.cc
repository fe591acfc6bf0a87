#include "client/cli/output_paths.h"

#include <fstream>

#include "tests/testing.h"

namespace yolo::client {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

std::vector<std::string> Choose(const std::vector<std::string>& paths, const fs::path& folder) {
  std::vector<std::string> names;
  for (const OutputPath& output :
       ChooseOutputPaths(ListInputs(paths), folder, [](fs::path name) { return name; })) {
    names.push_back(output.path.lexically_relative(folder));
  }
  return names;
}

TEST(ChooseOutputPaths, KeepsInputsOfOneNameApart) {
  EXPECT_THAT(Choose({"a/x.jpg", "b/X.jpg", "c/x.jpg", "x.detected.jpg"}, testing::FreshDir()),
              ElementsAre("x.jpg", "X.detected-2.jpg", "x.detected-3.jpg", "x.detected.jpg"));
}

TEST(ChooseOutputPaths, MirrorsAFolderAndNeverPicksAnInput) {
  const fs::path dir = testing::FreshDir();
  fs::create_directories(dir / "in/sub");
  std::ofstream(dir / "in/sub/x.jpg").put('x');
  fs::create_directory_symlink(dir / "in", dir / "link");
  EXPECT_THAT(Choose({dir / "in/"}, dir / "out"), ElementsAre("sub/x.jpg"));
  EXPECT_THAT(Choose({dir / "in"}, dir / "link"), ElementsAre("sub/x.detected.jpg"));
}

}  // namespace
}  // namespace yolo::client
