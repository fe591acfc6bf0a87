#include <utf8cpp/utf8.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "client/formats/format.h"
#include "client/formats/text.h"

namespace yolo::client {
namespace {

size_t Columns(const std::string& text) { return utf8::distance(text.begin(), text.end()); }

std::string BoxCells(const v1::Detection& detection) {
  const v1::Box& box = detection.box();
  return absl::StrFormat(" %7.1f %7.1f %7.1f %7.1f", box.x(), box.y(), box.width(), box.height());
}

// A label and a score for each entry, then the columns of `more_heading` and `more_cells(entry)`.
template <typename Entries, typename MoreCells>
std::string Rows(const Entries& entries, const char* more_heading, MoreCells more_cells) {
  if (entries.empty()) return "";
  size_t width = Columns("label");
  for (const auto& entry : entries) width = std::max(width, Columns(Printable(entry.label())));
  const auto pad = [&](std::string label) { return label.append(width - Columns(label), ' '); };
  std::string text = absl::StrFormat("  %s  score%s\n", pad("label"), more_heading);
  for (const auto& entry : entries) {
    absl::StrAppendFormat(&text, "  %s  %.3f%s\n", pad(Printable(entry.label())), entry.score(),
                          more_cells(entry));
  }
  return text;
}

struct Answer {
  std::string summary;
  std::string rows;
};

Answer Describe(const v1::DetectResponse& reply) {
  return {Count(reply.detections_size(), "detection"),
          Rows(reply.detections(), "       x       y   width  height", BoxCells)};
}

Answer Describe(const v1::ClassifyResponse& reply) {
  if (reply.classes().empty()) return {"no class reaches the threshold", ""};
  return {Printable(reply.classes(0).label()),
          Rows(reply.classes(), "", [](const v1::Classification&) { return ""; })};
}

template <typename Reply>
class Table final : public Format<Reply> {
 public:
  void Recall(const std::string& /*image*/, bool written) override {
    if (written) separator_ = "\n";
  }

  absl::StatusOr<std::string> Answered(const std::string& image, const Reply& reply) override {
    const auto [summary, rows] = Describe(reply);
    return absl::StrFormat(
        "%s%s: %s (%dx%d, %s on %s)\n%s", std::exchange(separator_, "\n"), Printable(image),
        summary, reply.image_width(), reply.image_height(), Printable(reply.model()),
        (reply.simulated() ? "simulated " : "") + Printable(reply.device()), rows);
  }

 private:
  const char* separator_ = "";
};

}  // namespace

template <typename Reply>
std::unique_ptr<Format<Reply>> TableFormat() {
  return std::make_unique<Table<Reply>>();
}

template std::unique_ptr<Format<v1::DetectResponse>> TableFormat();
template std::unique_ptr<Format<v1::ClassifyResponse>> TableFormat();

}  // namespace yolo::client
