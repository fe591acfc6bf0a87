#include <utf8cpp/utf8.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/formats/format.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

size_t Columns(const std::string& text) { return utf8::distance(text.begin(), text.end()); }

class Table final : public Format {
 public:
  absl::StatusOr<std::string> Detected(const std::string& image,
                                       const v1::DetectResponse& reply) override {
    std::string text = absl::StrFormat(
        "%s%s: %s (%dx%d, %s on %s)\n", std::exchange(separator_, "\n"), Printable(image),
        Count(reply.detections_size(), "detection"), reply.image_width(), reply.image_height(),
        Printable(reply.model()), Printable(reply.device()));
    if (reply.detections().empty()) return text;

    size_t width = Columns("label");
    for (const v1::Detection& detection : reply.detections()) {
      width = std::max(width, Columns(Printable(detection.label())));
    }
    const auto pad = [&](std::string label) { return label.append(width - Columns(label), ' '); };
    absl::StrAppendFormat(&text, "  %s  score       x       y   width  height\n", pad("label"));
    for (const v1::Detection& detection : reply.detections()) {
      const v1::Box& box = detection.box();
      absl::StrAppendFormat(&text, "  %s  %.3f %7.1f %7.1f %7.1f %7.1f\n",
                            pad(Printable(detection.label())), detection.score(), box.x(), box.y(),
                            box.width(), box.height());
    }
    return text;
  }

 private:
  const char* separator_ = "";
};

}  // namespace

std::unique_ptr<Format> TableFormat() { return std::make_unique<Table>(); }

}  // namespace yolo::client
