#include "tools/model/eval/score.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace yolo::tools {
namespace {

constexpr int kIous = 10;  // 0.5 to 0.95.
constexpr int kRecalls = 101;
constexpr int kThresholds = 20;

enum class Verdict : uint8_t { kWrong, kRight, kIgnored };

struct Outcome {
  int32_t score = 0;
  std::array<Verdict, kIous> at{};  // By least IoU.
};

// [class], in the order of the images.
using Outcomes = std::vector<std::vector<Outcome>>;

std::optional<double> Percent(double part, double whole) {
  return whole > 0 ? std::optional(100 * part / whole) : std::nullopt;
}

// With a crowd, it is the share of the found box that lies inside.
double Iou(const hls::Box& box, const Truth& truth) {
  constexpr double kPixel = 1.0 / hls::kSubpixels;
  const Rectangle a{box.left * kPixel, box.top * kPixel, (box.right - box.left) * kPixel,
                    (box.bottom - box.top) * kPixel};
  const Rectangle& b = truth.box;
  const double width = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const double height = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (width <= 0 || height <= 0) return 0;
  const double shared = width * height;
  return shared / (a.width * a.height + (truth.crowd ? 0 : b.width * b.height - shared));
}

// Each box in turn claims the free object of its class that it overlaps most.
void Match(const std::vector<hls::Detection>& found, const std::vector<Truth>& truths,
           Outcomes& outcomes) {
  std::vector<std::array<bool, kIous>> claimed(truths.size());
  for (const hls::Detection& detection : found) {
    std::vector<std::pair<double, size_t>> near;
    for (size_t i = 0; i < truths.size(); ++i) {
      if (truths[i].class_id == detection.class_id)
        near.emplace_back(Iou(detection.box, truths[i]), i);
    }
    std::ranges::sort(near, std::greater{});
    Outcome& outcome = outcomes[detection.class_id].emplace_back(Outcome{detection.score});
    for (int level = 0; level < kIous; ++level) {
      for (const auto& [iou, i] : near) {
        if (iou < 0.5 + 0.05 * level) break;
        if (truths[i].crowd) {
          outcome.at[level] = Verdict::kIgnored;
        } else if (!std::exchange(claimed[i][level], true)) {
          outcome.at[level] = Verdict::kRight;
          break;
        }
      }
    }
  }
}

// The mean, over evenly spaced recalls, of the best precision at that recall or above.
double AveragePrecision(const std::vector<Outcome>& ranked, int level, int objects) {
  std::vector<double> precisions;  // At each right box.
  int counted = 0;
  for (const Outcome& outcome : ranked) {
    counted += outcome.at[level] == Verdict::kIgnored ? 0 : 1;
    if (outcome.at[level] != Verdict::kRight) continue;
    precisions.push_back(static_cast<double>(precisions.size() + 1) / counted);
  }
  double sum = 0;
  double best = 0;
  auto right = std::ssize(precisions);
  for (int step = kRecalls - 1; step >= 0; --step) {
    while (right > 0 && static_cast<double>(right) / objects >= step * 0.01) {
      best = std::max(best, precisions[--right]);
    }
    sum += best;
  }
  return sum / kRecalls;
}

std::vector<Scores::AtThreshold> ByThreshold(const Outcomes& outcomes, int objects) {
  std::vector<Scores::AtThreshold> rows;
  for (int step = 1; step < kThresholds; ++step) {
    int right = 0;
    int wrong = 0;
    for (const std::vector<Outcome>& of_class : outcomes) {
      for (const Outcome& outcome : of_class) {
        if (outcome.score * kThresholds < step * hls::kOne) continue;
        right += outcome.at[0] == Verdict::kRight ? 1 : 0;
        wrong += outcome.at[0] == Verdict::kWrong ? 1 : 0;
      }
    }
    rows.push_back({static_cast<double>(step) / kThresholds, Percent(right, right + wrong),
                    Percent(right, objects)});
  }
  return rows;
}

}  // namespace

std::vector<int> CountTruths(const Dataset& dataset, int classes) {
  std::vector<int> counts(classes);
  for (const std::vector<Truth>& truths : dataset.truths) {
    for (const Truth& truth : truths) counts[truth.class_id] += truth.crowd ? 0 : 1;
  }
  return counts;
}

Scores ScoreBoxes(const Dataset& dataset, const Answers& answers, int classes) {
  Outcomes outcomes(classes);
  for (size_t i = 0; i < answers.size(); ++i) Match(answers[i], dataset.truths[i], outcomes);
  const std::vector<int> objects = CountTruths(dataset, classes);

  Scores scores;
  std::array<double, kIous> sums{};
  for (int c = 0; c < classes; ++c) {
    std::ranges::stable_sort(outcomes[c], std::greater{}, &Outcome::score);
    double sum = 0;
    for (int level = 0; level < kIous && objects[c] > 0; ++level) {
      const double ap = AveragePrecision(outcomes[c], level, objects[c]);
      sum += ap;
      sums[level] += ap;
    }
    scores.by_class.push_back(Percent(sum, objects[c] > 0 ? kIous : 0));
  }
  const auto present = static_cast<double>(classes - std::ranges::count(objects, 0));
  scores.summary = {{"ap", Percent(std::reduce(sums.begin(), sums.end()), kIous * present)},
                    {"ap50", Percent(sums[0], present)},
                    {"ap75", Percent(sums[5], present)}};
  scores.by_threshold = ByThreshold(outcomes, std::reduce(objects.begin(), objects.end()));
  return scores;
}

Scores ScoreClasses(const Dataset& dataset, const Answers& answers, int classes) {
  Outcomes outcomes(classes);
  std::vector<int> first(classes);
  int in_five = 0;
  for (size_t i = 0; i < answers.size(); ++i) {
    const int truth = dataset.truths[i][0].class_id;
    const auto rank =
        std::ranges::find(answers[i], truth, &hls::Detection::class_id) - answers[i].begin();
    first[truth] += rank == 0 ? 1 : 0;
    in_five += rank < std::min<int64_t>(5, std::ssize(answers[i])) ? 1 : 0;
    outcomes[truth].push_back(
        {answers[i][0].score, {rank == 0 ? Verdict::kRight : Verdict::kWrong}});
  }
  const int images = static_cast<int>(answers.size());
  Scores scores{.summary = {{"top1", Percent(std::reduce(first.begin(), first.end()), images)},
                            {"top5", Percent(in_five, images)}},
                .by_threshold = ByThreshold(outcomes, images)};
  for (int c = 0; c < classes; ++c) {
    scores.by_class.push_back(Percent(first[c], static_cast<double>(outcomes[c].size())));
  }
  return scores;
}

}  // namespace yolo::tools
