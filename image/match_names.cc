#include "image/match_names.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "system/status.h"

namespace yolo::image {
namespace {

constexpr int kNowhere = -1;

std::string Folded(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return absl::AsciiStrToLower(name);
}

// kNowhere for a name that stands in several places, too.
std::vector<int> Find(const std::vector<std::string>& names,
                      const std::vector<std::string>& known) {
  std::multimap<std::string, int> exact;
  std::multimap<std::string, int> folded;
  for (int i = 0; i < std::ssize(known); ++i) {
    exact.emplace(known[i], i);
    folded.emplace(Folded(known[i]), i);
  }
  std::multiset<std::string> wanted;
  for (const std::string& name : names) wanted.insert(Folded(name));
  std::vector<int> places;
  for (const std::string& name : names) {
    // Where "a" and "A" are both classes, neither stands for the other.
    const bool loose = folded.count(Folded(name)) == 1 && wanted.count(Folded(name)) == 1;
    places.push_back(exact.count(name) == 1 ? exact.find(name)->second
                     : loose                ? folded.find(Folded(name))->second
                                            : kNowhere);
  }
  return places;
}

}  // namespace

absl::StatusOr<NameMatch> MatchNames(const std::vector<std::string>& names,
                                     const std::vector<std::string>& known) {
  std::vector<int> places = Find(names, known);
  const auto missing = std::ranges::find(places, kNowhere);
  if (missing == places.end()) return NameMatch{places};
  const std::string& stranger = names[missing - places.begin()];
  if (names.size() != known.size()) {
    return Invalid("neither in number nor by name (\"", stranger, "\")");
  }
  for (int i = 0; i < std::ssize(names); ++i) {
    // A model without labels numbers its classes from 0, and many data sets from 1.
    if (places[i] == kNowhere || places[i] == i ||
        std::ranges::all_of(names[i], absl::ascii_isdigit))
      continue;
    return Invalid("neither by name (\"", stranger, "\") nor in order (\"", names[i], "\")");
  }
  std::iota(places.begin(), places.end(), 0);
  return NameMatch{places, /*by_order=*/true};
}

}  // namespace yolo::image
