#include <google/protobuf/text_format.h>

#include "client/formats/format.h"
#include "client/formats/text.h"
#include "tests/testing.h"

namespace yolo::client {
namespace {

using testing::FailsWith;

template <typename Response = v1::DetectResponse>
Response Reply(const std::string& answer) {
  Response reply;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "image_width: 200 image_height: 100 model: 'm' model_digest: 'ab' device: 'cpu'" + answer,
      &reply));
  return reply;
}

constexpr char kBear[] = R"(detections {
  label: "Eisbär" class_id: 1 score: 0.75 box { x: 10 y: 20.5 width: 100 height: 50 } })";

TEST(Table, AlignsColumnsAndSeparatesImages) {
  const auto table = TableFormat<v1::DetectResponse>();
  EXPECT_EQ(table->Answered("a.jpg", Reply(kBear)).value(),
            "a.jpg: 1 detection (200x100, m on cpu)\n"
            "  label   score       x       y   width  height\n"
            "  Eisbär  0.750    10.0    20.5   100.0    50.0\n");
  EXPECT_EQ(table->Answered("b.jpg", Reply("")).value(),
            "\nb.jpg: 0 detections (200x100, m on cpu)\n");
}

TEST(Table, NamesTheLikeliestClassInItsHeading) {
  const auto table = TableFormat<v1::ClassifyResponse>();
  const auto reply = Reply<v1::ClassifyResponse>(R"(
      classes { label: "Eisbär" score: 0.75 } classes { label: "cat" score: 0.125 })");
  EXPECT_EQ(table->Answered("a.jpg", reply).value(),
            "a.jpg: Eisbär (200x100, m on cpu)\n"
            "  label   score\n"
            "  Eisbär  0.750\n"
            "  cat     0.125\n");
  EXPECT_EQ(table->Answered("b.jpg", Reply<v1::ClassifyResponse>("")).value(),
            "\nb.jpg: no class reaches the threshold (200x100, m on cpu)\n");
}

TEST(JsonLines, GivesOneLineForEachImage) {
  EXPECT_EQ(JsonLinesFormat<v1::DetectResponse>()->Answered("a.jpg", Reply(kBear)).value(),
            R"({"image":"a.jpg","width":200,"height":100,"model":"m","model_digest":"ab",)"
            R"("device":"cpu","top_k_reached":false,"detections":[{"label":"Eisb\u00e4r",)"
            R"("class_id":1,"score":0.75,"box":{"x":10.0,"y":20.5,"width":100.0,"height":50.0}}]})"
            "\n");
}

TEST(JsonLines, AFailureHasAnErrorAndNoDetections) {
  EXPECT_EQ(JsonLinesFormat<v1::DetectResponse>()->Failed("\"\xff\n", absl::NotFoundError("gone")),
            R"({"image":"\"\ufffd\n","error":"gone","code":"NOT_FOUND"})"
            "\n");
}

TEST(Yolo, GivesCentresAndSizesAsFractions) {
  EXPECT_EQ(YoloLines(Reply(kBear), false), "1 0.300000 0.455000 0.500000 0.500000\n");
  EXPECT_EQ(YoloFormat(true)->Answered("a\nb.jpg", Reply(kBear)).value(),
            "# a\\x0ab.jpg\n1 0.300000 0.455000 0.500000 0.500000 0.750000\n");
}

TEST(Coco, JoinsImagesIntoOneArray) {
  const auto coco = CocoFormat(image::CocoIds::ByConvention({"a", "b"}));
  std::string text = coco->Answered("0.jpg", Reply("")).value();
  text += coco->Answered("val/007.jpg", Reply(kBear)).value();
  text += coco->Answered("x.jpg", Reply(kBear)).value();
  EXPECT_EQ(text + coco->End(), R"([
{"image_id":7,"category_id":2,"bbox":[10.0,20.5,100.0,50.0],"score":0.75},
{"image_id":"x","category_id":2,"bbox":[10.0,20.5,100.0,50.0],"score":0.75}
]
)");
}

TEST(Coco, RefusesASecondImageWithTheSameId) {
  const auto coco = CocoFormat(image::CocoIds::ByConvention({"a", "b"}));
  EXPECT_OK(coco->Answered("a/1.jpg", Reply("")));
  EXPECT_THAT(coco->Answered("b/01.png", Reply(kBear)), FailsWith("already that of a/1.jpg"));
  EXPECT_EQ(coco->End(), "[]\n");
}

TEST(Printable, EscapesOnlyWhatATerminalWouldActOn) {
  EXPECT_EQ(Printable("\"犬\" é"), "\"犬\" é");
  EXPECT_EQ(Printable("\x1b[2J\r\x7f"), R"(\x1b[2J\x0d\x7f)");
  EXPECT_EQ(Printable("\u009b\u2028"), R"(\u009b\u2028)");
  EXPECT_EQ(Printable("\x9bx\xc0\xaf\xe7\x8a"), R"(\x9bx\xc0\xaf\xe7\x8a)");
}

}  // namespace
}  // namespace yolo::client
