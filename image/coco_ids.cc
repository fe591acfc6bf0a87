#include "image/coco_ids.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "image/match_names.h"
#include "system/status.h"

namespace yolo::image {
namespace {

namespace fs = std::filesystem;

// Label files spell several names between these differently, such as "motorbike" and "sofa".
bool AreCocoLabels(const std::vector<std::string>& labels) {
  return labels.size() == 80 && labels.front() == "person" && labels.back() == "toothbrush";
}

// Roboflow's exports list the whole data set as category 0, often under the name of its one class.
bool IsOnlyAParent(const nlohmann::json& category, const nlohmann::json& categories) {
  const auto parent = [](const nlohmann::json& of) {
    return of.value("supercategory", nlohmann::json());
  };
  return category.at("id") == 0 && parent(category) == "none" &&
         std::ranges::any_of(categories, [&](const nlohmann::json& other) {
           return other.at("id") != 0 && parent(other) == category.value("name", "");
         });
}

// How many folders and names two paths have in common at their ends.
ptrdiff_t SharedEnding(const fs::path& a, const fs::path& b) {
  const std::vector<fs::path> left(a.begin(), a.end());
  const std::vector<fs::path> right(b.begin(), b.end());
  return std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first -
         left.rbegin();
}

}  // namespace

CocoIds CocoIds::ByConvention(const std::vector<std::string>& labels) {
  constexpr int64_t kUnusedByCoco[] = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
  const bool coco = AreCocoLabels(labels);
  CocoIds ids;
  for (int64_t id = 1; ids.categories_.size() < labels.size(); ++id) {
    if (!coco || !std::ranges::binary_search(kUnusedByCoco, id)) ids.categories_.push_back(id);
  }
  return ids;
}

absl::StatusOr<CocoIds> CocoIds::FromAnnotations(std::string_view json,
                                                 const std::vector<std::string>& labels) try {
  return FromParsed(nlohmann::json::parse(json), labels);
} catch (const nlohmann::json::exception& error) {
  return Invalid("not a COCO annotations file: ", error.what());
}

absl::StatusOr<CocoIds> CocoIds::FromParsed(const nlohmann::json& annotations,
                                            const std::vector<std::string>& labels) {
  CocoIds ids;
  RETURN_IF_ERROR(ids.MatchCategories(annotations.at("categories"), labels));
  ids.images_.emplace();
  for (const nlohmann::json& image : annotations.at("images")) {
    const nlohmann::json& id = image.at("id");
    std::string written = image.at("file_name").get<std::string>();
    std::ranges::replace(written, '\\', '/');  // As tools on Windows write it.
    const fs::path name = written;
    ids.images_->emplace(name.filename(),
                         Annotated{name, id.is_string() ? ImageId(id.get<std::string>())
                                                        : ImageId(id.get<int64_t>())});
  }
  return ids;
}

absl::Status CocoIds::MatchCategories(const nlohmann::json& categories,
                                      const std::vector<std::string>& labels) {
  std::map<int64_t, std::string> by_id;
  for (const nlohmann::json& category : categories) {
    if (IsOnlyAParent(category, categories)) continue;
    by_id.emplace(category.at("id").get<int64_t>(), category.value("name", ""));
  }
  std::vector<int64_t> ids;
  std::vector<std::string> names;
  for (const auto& [id, name] : by_id) {
    ids.push_back(id);
    names.push_back(name);
  }
  const absl::StatusOr<NameMatch> match = MatchNames(labels, names);
  if (!match.ok()) {
    return Invalid("its ", ids.size(), " categories match the model's ", labels.size(), " classes ",
                   match.status().message(),
                   ". Use the annotations of the model's own data, or build it with their names "
                   "for --labels.");
  }
  for (const int place : match->places) categories_.push_back(ids[place]);
  matched_by_order_ = match->by_order;
  return absl::OkStatus();
}

absl::StatusOr<CocoIds::ImageId> CocoIds::Image(const fs::path& path) const {
  if (!images_) {
    const std::string stem = path.stem();
    int64_t number = 0;
    const bool numeric =
        std::ranges::all_of(stem, absl::ascii_isdigit) && absl::SimpleAtoi(stem, &number);
    return numeric ? ImageId(number) : ImageId(stem);
  }
  std::multimap<ptrdiff_t, ImageId, std::greater<>> candidates;
  for (auto [image, end] = images_->equal_range(path.filename()); image != end; ++image) {
    candidates.emplace(SharedEnding(image->second.file_name, path), image->second.id);
  }
  if (candidates.empty()) return absl::NotFoundError("the annotations have no image of this name");
  if (candidates.count(candidates.begin()->first) > 1) {
    return Invalid("the annotations have several images of this name. Give it with its folders.");
  }
  return candidates.begin()->second;
}

absl::StatusOr<int64_t> CocoIds::Category(int class_id) const {
  if (class_id >= 0 && class_id < std::ssize(categories_)) return categories_[class_id];
  return absl::AbortedError(absl::StrCat("class ", class_id, " is not among the model's labels"));
}

}  // namespace yolo::image
