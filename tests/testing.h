// What every C++ test needs: status assertions, and the places where test files live.
#ifndef YOLO_TESTS_TESTING_H_
#define YOLO_TESTS_TESTING_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"

namespace yolo::testing {

inline std::filesystem::path SourceDir() { return YOLO_SOURCE_DIR; }

// Outside models and images, named by $YOLO_TEST_DATA. Empty when there are none.
inline std::filesystem::path DataDir() {
  const char* dir = std::getenv("YOLO_TEST_DATA");
  return dir != nullptr && std::filesystem::is_directory(dir) ? dir : "";
}

// An empty folder that belongs to the running test.
inline std::filesystem::path FreshDir() {
  const auto* test = ::testing::UnitTest::GetInstance()->current_test_info();
  auto dir = std::filesystem::path(::testing::TempDir()) / "yolo-tests" / test->test_suite_name() /
             test->name();
  std::filesystem::remove_all(dir);
  std::filesystem::create_directories(dir);
  return dir;
}

// Writes a file, and the folders above it.
inline std::filesystem::path Put(const std::filesystem::path& path, const std::string& content) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a failed Status or StatusOr whose message contains `text`.
MATCHER_P(FailsWith, text, std::string("fails with a message containing: ") + text) {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return !status.ok() && absl::StrContains(status.message(), text);
}

}  // namespace yolo::testing

#define ASSERT_OK(expression) ASSERT_EQ(::yolo::testing::StatusOf(expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::yolo::testing::StatusOf(expression), absl::OkStatus())

#define SKIP_WITHOUT_DATA() \
  if (::yolo::testing::DataDir().empty()) GTEST_SKIP() << "YOLO_TEST_DATA names no folder"

#endif  // YOLO_TESTS_TESTING_H_
