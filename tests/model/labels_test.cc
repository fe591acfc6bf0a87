#include "model/import/labels.h"

#include "tests/testing.h"

namespace yolo::model {
namespace {

using ::testing::ElementsAre;
using ::yolo::testing::FailsWith;

absl::StatusOr<std::vector<std::string>> Read(const std::string& text, int classes) {
  return ReadLabels(testing::Put(testing::FreshDir() / "a.names", text), classes);
}

TEST(LabelsTest, ReadsFilesAsEditorsSaveThem) {
  for (const char* text :
       {"dog\ntraffic light\n", "\uFEFFdog\r\ntraffic light", "  dog\t\n\n traffic light \n\n\n",
        "# Classes\ndog  # any breed\n#cat\n#\ntraffic light\n"}) {
    EXPECT_THAT(Read(text, 2).value(), ElementsAre("dog", "traffic light")) << text;
  }
}

TEST(LabelsTest, KeepsLabelsThatOnlyLookLikeComments) {
  EXPECT_THAT(Read("# keys\n#\nC#\n#1\nbay #2\n\"犬\"\n", 5).value(),
              ElementsAre("#", "C#", "#1", "bay #2", "\"犬\""));
}

TEST(LabelsTest, NamesWhatIsWrong) {
  EXPECT_THAT(Read("dog\ncat\n", 3), FailsWith("a.names: 2 labels, but the model has 3 classes"));
  EXPECT_THAT(Read("dog\n1\tcat\n", 2), FailsWith("a.names:2: \"1\\tcat\" holds a tab"));
  EXPECT_THAT(Read(std::string("\xFF\xFEx\0", 4), 1), FailsWith("a.names:1: not UTF-8"));
}

}  // namespace
}  // namespace yolo::model
