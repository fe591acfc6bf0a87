#include "system/files.h"

#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "system/sha256.h"
#include "tests/testing.h"

namespace yolo {
namespace {

using testing::FailsWith;

TEST(FilesTest, ReadsUpToTheLimitAndNoFurther) {
  const auto path = testing::Put(testing::FreshDir() / "five", "12345");
  EXPECT_EQ(ReadFile(path, 5).value_or(""), "12345");
  EXPECT_THAT(ReadFile(path, 4), FailsWith("five: larger than the limit of 4 bytes"));
  EXPECT_THAT(ReadFile("/dev/zero", 100'000), FailsWith("limit of 100,000 bytes"));
  EXPECT_THAT(ReadFile(path.parent_path(), 1 << 20), FailsWith("Is a directory"));
}

TEST(FilesTest, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const auto path = testing::FreshDir() / "model";
  ASSERT_OK(WriteFileAtomically(path, {"old ", "content"}));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const absl::Status status = WriteFileAtomically(path, {std::string(1000, 'x')});
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(status, FailsWith("model: File too large"));
  EXPECT_EQ(ReadFile(path, 1000).value_or(""), "old content");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1);
}

TEST(Sha256Test, GivesTheDigestsOfFips180) {
  EXPECT_EQ(Sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  std::istringstream million(std::string(1'000'000, 'a'));
  EXPECT_EQ(Sha256(million), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

}  // namespace
}  // namespace yolo
