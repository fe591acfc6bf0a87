#include "image/image_files.h"

#include <sys/stat.h>

#include <fstream>

#include "tests/testing.h"

namespace yolo::image {
namespace {

namespace fs = std::filesystem;

TEST(FindImages, ListsVisibleImagesInOrder) {
  const fs::path dir = testing::FreshDir();
  for (const char* name :
       {"b.JPG", "a.png", "notes.txt", "._b.jpg", ".cache/c.jpg", "deep.jpg/er/d.webp"}) {
    fs::create_directories((dir / name).parent_path());
    std::ofstream(dir / name).put('x');
  }
  fs::create_directory_symlink(dir, dir / "loop");
  fs::create_symlink(dir / "a.png", dir / "link.png");
  mkfifo((dir / "pipe.jpg").c_str(), 0600);
  EXPECT_THAT(FindImages(dir).value(),
              ::testing::ElementsAre(dir / "a.png", dir / "b.JPG", dir / "deep.jpg/er/d.webp",
                                     dir / "link.png"));
}

TEST(FindImages, NamesAMissingFolder) {
  EXPECT_THAT(FindImages(testing::FreshDir() / "gone"), testing::FailsWith("gone: No such file"));
}

}  // namespace
}  // namespace yolo::image
