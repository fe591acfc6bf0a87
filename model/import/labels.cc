#include "model/import/labels.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "model/import/text_lines.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// Cuts off a comment that follows the label: a '#' with blank space on both sides.
std::string WithoutRemark(const std::string& line) {
  for (size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] == '#' && absl::ascii_isblank(line[at - 1]) && absl::ascii_isblank(line[at + 1])) {
      return std::string(absl::StripAsciiWhitespace(line.substr(0, at)));
    }
  }
  return line;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadLabels(const std::filesystem::path& path,
                                                    int classes) {
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, ReadLines(path));
  std::vector<std::string> labels;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    if (line.empty() || (line.size() > 1 && line[0] == '#' && absl::ascii_isblank(line[1])))
      continue;
    labels.push_back(WithoutRemark(line));
    if (std::ranges::any_of(labels.back(), absl::ascii_iscntrl)) {
      return Invalid(path.string(), ":", i + 1, ": ", Quoted(line),
                     " holds a tab or a control character. Write one label to a line.");
    }
  }
  // "#1" may be a label or a comment. The count tells which.
  if (std::ssize(labels) > classes) {
    std::erase_if(labels, [](const std::string& label) { return label[0] == '#'; });
  }
  // Darknet's ImageNet lists name all 21,842 classes. Its classifiers know the first 1,000.
  if (labels.size() == 21'842 && classes == 1000) labels.resize(classes);
  if (std::ssize(labels) != classes) {
    return Invalid(path.string(), ": ", labels.size(), " labels, but the model has ", classes,
                   " classes. Write one label to a line, and start comments with \"# \".");
  }
  return labels;
}

}  // namespace yolo::model
