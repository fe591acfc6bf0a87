#include "tools/model/eval/report.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "system/status.h"

namespace yolo::tools {
namespace {

using Figure = std::optional<double>;
using Json = nlohmann::ordered_json;

std::string Text(Figure figure) { return figure ? absl::StrFormat("%.1f", *figure) : "-"; }

std::string SideBySide(Figure exact, Figure rounded) {
  const std::string change = exact && rounded ? absl::StrFormat("%+.1f", *rounded - *exact) : "-";
  return absl::StrFormat("%6s %6s %7s", Text(exact), Text(rounded), change);
}

Json ToJson(Figure figure) { return figure ? Json(*figure) : Json(); }

Json ToJson(const Scores& scores, const Evaluation& evaluation) {
  Json out;
  for (const auto& [name, figure] : scores.summary) out[name] = ToJson(figure);
  for (size_t c = 0; c < scores.by_class.size(); ++c) {
    out["classes"].push_back({{"label", evaluation.labels[c]},
                              {"count", evaluation.truths[c]},
                              {scores.summary[0].first, ToJson(scores.by_class[c])}});
  }
  for (const auto& [threshold, precision, recall] : scores.by_threshold) {
    out["thresholds"].push_back(
        {{"threshold", threshold}, {"precision", ToJson(precision)}, {"recall", ToJson(recall)}});
  }
  return out;
}

}  // namespace

void PrintTables(const Evaluation& evaluation) {
  const auto& [precision, images, labels, truths, exact, rounded] = evaluation;
  const std::string heading = absl::StrFormat("%6s %6s %7s", "float", precision, "change");
  absl::PrintF("%s by class\n%s %7s  class\n", absl::AsciiStrToUpper(exact.summary[0].first),
               heading, "count");
  for (size_t c = 0; c < labels.size(); ++c) {
    if (truths[c] == 0) continue;
    absl::PrintF("%s %7d  %s\n", SideBySide(exact.by_class[c], rounded.by_class[c]), truths[c],
                 labels[c]);
  }
  absl::PrintF("\n%32s %23s\nthreshold  %s   %s\n", "Precision", "Recall", heading, heading);
  for (size_t i = 0; i < exact.by_threshold.size(); ++i) {
    const Scores::AtThreshold& a = exact.by_threshold[i];
    const Scores::AtThreshold& b = rounded.by_threshold[i];
    absl::PrintF("%9.2f  %s   %s\n", a.threshold, SideBySide(a.precision, b.precision),
                 SideBySide(a.recall, b.recall));
  }
  absl::PrintF("\nOn %s images, in percent\n     %s\n", WithCommas(images), heading);
  for (size_t i = 0; i < exact.summary.size(); ++i) {
    absl::PrintF("%-5s%s\n", absl::AsciiStrToUpper(exact.summary[i].first),
                 SideBySide(exact.summary[i].second, rounded.summary[i].second));
  }
}

void PrintJson(const Evaluation& evaluation) {
  const Json report = {{"images", evaluation.images},
                       {"precision", evaluation.precision},
                       {"float", ToJson(evaluation.exact, evaluation)},
                       {"quantised", ToJson(evaluation.rounded, evaluation)}};
  std::cout << report.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n";
}

}  // namespace yolo::tools
