#include "tools/model/eval/dataset.h"

#include <map>
#include <nlohmann/json.hpp>

#include "image/coco_ids.h"
#include "image/image_files.h"
#include "image/match_names.h"
#include "system/files.h"
#include "system/status.h"

namespace yolo::tools {
namespace {

namespace fs = std::filesystem;
using image::CocoIds;
using Json = nlohmann::json;

constexpr uint64_t kMaxAnnotationBytes = uint64_t{1} << 31;

absl::StatusOr<std::map<CocoIds::ImageId, fs::path>> Identify(const std::vector<fs::path>& files,
                                                              const CocoIds& ids) {
  std::map<CocoIds::ImageId, fs::path> listed;
  for (const fs::path& file : files) {
    const absl::StatusOr<CocoIds::ImageId> id = ids.Image(file);
    if (absl::IsNotFound(id.status())) continue;
    RETURN_IF_ERROR(About(file.string(), id.status()));
    if (!listed.emplace(*id, file).second) {
      return Invalid("one of its images could be ", listed[*id].string(), " or ", file.string(),
                     ". Name the folder that holds only the right one.");
    }
  }
  if (listed.empty())
    return Invalid("it lists none of the ", files.size(), " images in the folder");
  return listed;
}

absl::StatusOr<Truth> ReadTruth(const Json& annotation, int class_id, bool boxed) {
  if (!boxed) return Truth{class_id};
  const auto box = annotation.at("bbox").get<std::vector<double>>();
  if (box.size() != 4 || box[2] < 0 || box[3] < 0) {
    return Invalid("the bbox ", annotation.at("bbox").dump(), " is not [x, y, width, height]");
  }
  const Json crowd = annotation.value("iscrowd", Json());
  return Truth{class_id, {box[0], box[1], box[2], box[3]}, crowd == 1 || crowd == true};
}

absl::StatusOr<Dataset> Join(const std::vector<fs::path>& files, const std::string& text,
                             const std::vector<std::string>& labels, bool boxed) try {
  const Json coco = Json::parse(text);
  ASSIGN_OR_RETURN(const CocoIds ids, CocoIds::FromParsed(coco, labels));
  ASSIGN_OR_RETURN(const auto listed, Identify(files, ids));
  std::map<int64_t, int> classes;
  for (int c = 0; c < std::ssize(labels); ++c) classes.emplace(*ids.Category(c), c);

  std::map<CocoIds::ImageId, std::vector<Truth>> truths;
  size_t foreign = 0;
  for (const Json& annotation : coco.at("annotations")) {
    const Json& image = annotation.at("image_id");
    const auto id = image.is_string() ? CocoIds::ImageId(image.get<std::string>())
                                      : CocoIds::ImageId(image.get<int64_t>());
    if (!listed.contains(id)) continue;
    if (const auto known = classes.find(annotation.at("category_id").get<int64_t>());
        known != classes.end()) {
      ASSIGN_OR_RETURN(truths[id].emplace_back(), ReadTruth(annotation, known->second, boxed));
    } else {
      ++foreign;
    }
  }
  if (truths.empty()) return Invalid("it marks nothing of the model's classes in these images");

  Dataset dataset;
  for (const auto& [id, file] : listed) {
    if (!boxed && truths[id].size() != 1) {
      return Invalid("it gives ", file.string(), " ", truths[id].size(),
                     " of the model's classes, but a classifier is scored on one");
    }
    dataset.images.push_back(file);
    dataset.truths.push_back(std::move(truths[id]));
  }
  if (ids.matched_by_order()) {
    dataset.notes.emplace_back(
        "the categories are classes in order of id, since their names differ");
  }
  const auto note = [&](size_t count, const char* what) {
    if (count > 0) dataset.notes.push_back(absl::StrCat("left out ", what, ": ", count));
  };
  note(files.size() - listed.size(), "images that the annotations do not list");
  note(coco.at("images").size() - listed.size(), "listed images that are not in the folder");
  note(foreign, "annotations of classes that the model does not have");
  return dataset;
} catch (const Json::exception& error) {
  return Invalid("not a COCO annotations file: ", error.what());
}

absl::StatusOr<std::vector<fs::path>> FindSome(const fs::path& folder) {
  ASSIGN_OR_RETURN(std::vector<fs::path> files, image::FindImages(folder));
  if (files.empty()) return Invalid(folder.string(), ": no JPEG, PNG, WebP or BMP files");
  return files;
}

}  // namespace

absl::StatusOr<Dataset> ReadCoco(const fs::path& folder, const fs::path& annotations,
                                 const std::vector<std::string>& labels, bool boxed) {
  ASSIGN_OR_RETURN(const std::vector<fs::path> files, FindSome(folder));
  ASSIGN_OR_RETURN(const std::string text, ReadFile(annotations, kMaxAnnotationBytes));
  absl::StatusOr<Dataset> dataset = Join(files, text, labels, boxed);
  RETURN_IF_ERROR(About(annotations.string(), dataset.status()));
  return dataset;
}

absl::StatusOr<Dataset> ReadClassFolders(const fs::path& folder,
                                         const std::vector<std::string>& labels) {
  Dataset dataset;
  ASSIGN_OR_RETURN(dataset.images, FindSome(folder));
  const auto top = [&](const fs::path& file) { return *file.lexically_relative(folder).begin(); };
  std::map<std::string, int> classes;
  for (const fs::path& file : dataset.images) {
    if (top(file) == file.lexically_relative(folder)) {
      return Invalid(file.string(),
                     ": put each image in its class's folder, or give --annotations");
    }
    classes.emplace(top(file), 0);
  }
  std::vector<std::string> names;
  names.reserve(classes.size());
  for (const auto& entry : classes) names.push_back(entry.first);
  const absl::StatusOr<image::NameMatch> match = image::MatchNames(names, labels);
  if (!match.ok()) {
    return Invalid(folder.string(), ": its ", names.size(), " folders match the model's ",
                   labels.size(), " classes ", match.status().message(),
                   ". Name them as the model's labels.");
  }
  if (match->by_order) dataset.notes.emplace_back("the folders are classes in sorted order");
  for (size_t i = 0; i < names.size(); ++i) classes[names[i]] = match->places[i];
  for (const fs::path& file : dataset.images) dataset.truths.push_back({{classes[top(file)]}});
  return dataset;
}

}  // namespace yolo::tools
