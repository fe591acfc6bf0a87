#include "image/coco_ids.h"

#include "tests/testing.h"

namespace yolo::image {
namespace {

using testing::FailsWith;
using ImageId = CocoIds::ImageId;

constexpr char kAnnotations[] = R"({
  "categories": [{"id": 9, "name": "couch"}, {"id": 2, "name": "tv"}],
  "images": [{"id": 5, "file_name": "1.jpg"}, {"id": "s", "file_name": "deep/s.jpg"},
             {"id": 6, "file_name": "a/x.jpg"}, {"id": 7, "file_name": "b/x.jpg"}]})";

TEST(CocoIds, CocosClassesGetTheirSparseIds) {
  std::vector<std::string> labels(80);
  labels.front() = "person";
  labels.back() = "toothbrush";
  const CocoIds ids = CocoIds::ByConvention(labels);
  // Person, stop sign, dog, toilet and toothbrush.
  for (const auto& [class_id, category] :
       {std::pair{0, 1}, {11, 13}, {16, 18}, {61, 70}, {79, 90}}) {
    EXPECT_EQ(ids.Category(class_id).value(), category);
  }
  EXPECT_EQ(CocoIds::ByConvention(std::vector<std::string>(80)).Category(79).value(), 80);
  EXPECT_THAT(ids.Category(80), FailsWith("class 80"));
}

TEST(CocoIds, OnlyAStemOfDigitsThatFitsIsANumber) {
  const CocoIds ids = CocoIds::ByConvention({});
  EXPECT_EQ(ids.Image("val/000000000139.jpg").value(), ImageId(139));
  for (const std::string stem : {"-1", "2007_000027", "99999999999999999999"}) {
    EXPECT_EQ(ids.Image(stem + ".jpg").value(), ImageId(stem));
  }
}

TEST(CocoIds, ClassesMatchByNameOrElseByOrder) {
  EXPECT_EQ(CocoIds::FromAnnotations(kAnnotations, {"couch", "tv"})->Category(0).value(), 9);
  EXPECT_EQ(CocoIds::FromAnnotations(kAnnotations, {"tv"})->Category(0).value(), 2);
  EXPECT_EQ(CocoIds::FromAnnotations(kAnnotations, {"monitor", "sofa"})->Category(1).value(), 9);
  EXPECT_THAT(CocoIds::FromAnnotations(kAnnotations, {"tv", "cat", "dog"}), FailsWith("\"cat\""));
}

TEST(CocoIds, ClassNamesMatchWhateverTheirCase) {
  const CocoIds ids = CocoIds::FromAnnotations(kAnnotations, {"Couch", "TV"}).value();
  EXPECT_EQ(ids.Category(0).value(), 9);
  EXPECT_FALSE(ids.matched_by_order());
}

TEST(CocoIds, AnOrderThatANameContradictsIsRefused) {
  EXPECT_THAT(CocoIds::FromAnnotations(kAnnotations, {"sofa", "tv"}),
              FailsWith("neither by name (\"sofa\") nor in order (\"tv\")"));
  EXPECT_TRUE(CocoIds::FromAnnotations(kAnnotations, {"tv", "sofa"})->matched_by_order());
}

TEST(CocoIds, ClassesNumberedFromZeroMatchCategoriesNumberedFromOne) {
  constexpr char kNumbered[] =
      R"({"categories": [{"id": 1, "name": "1"}, {"id": 2, "name": "2"}], "images": []})";
  EXPECT_EQ(CocoIds::FromAnnotations(kNumbered, {"0", "1"})->Category(1).value(), 2);
}

TEST(CocoIds, RoboflowsParentCategoryIsNoClass) {
  constexpr char kExport[] = R"({"images": [], "categories": [
    {"id": 0, "name": "cell", "supercategory": "none"},
    {"id": 1, "name": "cell", "supercategory": "cell"}]})";
  for (const char* label : {"cell", "0"}) {
    EXPECT_EQ(CocoIds::FromAnnotations(kExport, {label}).value().Category(0).value(), 1);
  }
}

TEST(CocoIds, FileNamesMayHaveBackslashes) {
  constexpr char kWindows[] =
      R"({"categories": [{"id": 1}], "images": [{"id": 4, "file_name": "images\\a.jpg"}]})";
  EXPECT_EQ(CocoIds::FromAnnotations(kWindows, {"0"})->Image("val/a.jpg").value(), ImageId(4));
}

TEST(CocoIds, ImagesMatchByAsMuchOfTheirPathAsItTakes) {
  const CocoIds ids = CocoIds::FromAnnotations(kAnnotations, {"tv"}).value();
  EXPECT_EQ(ids.Image("/data/1.jpg").value(), ImageId(5));
  EXPECT_EQ(ids.Image("s.jpg").value(), ImageId("s"));
  EXPECT_EQ(ids.Image("/data/b/x.jpg").value(), ImageId(7));
  EXPECT_THAT(ids.Image("x.jpg"), FailsWith("several images"));
  EXPECT_THAT(ids.Image("2.jpg"), FailsWith("no image of this name"));
}

TEST(CocoIds, OtherJsonIsRefused) {
  for (const char* json : {"", "[]", R"({"categories": [{"id": "1"}], "images": []})"}) {
    EXPECT_THAT(CocoIds::FromAnnotations(json, {"a"}), FailsWith("not a COCO annotations file"));
  }
}

}  // namespace
}  // namespace yolo::image
