#ifndef YOLO_IMAGE_COCO_IDS_H_
#define YOLO_IMAGE_COCO_IDS_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace yolo::image {

// The ids under which a COCO results file must list images and a model's classes.
class CocoIds {
 public:
  using ImageId = std::variant<int64_t, std::string>;

  // An image's id is its file's stem, as a number if it is one. Class n is category n + 1, except
  // that COCO's own 80 classes get their ids from 1 to 90.
  static CocoIds ByConvention(const std::vector<std::string>& labels);

  // Images are matched by file name, and classes by MatchNames, with the categories in order of id.
  static absl::StatusOr<CocoIds> FromAnnotations(std::string_view json,
                                                 const std::vector<std::string>& labels);
  // The same, once parsed. Throws the library's exceptions.
  static absl::StatusOr<CocoIds> FromParsed(const nlohmann::json& annotations,
                                            const std::vector<std::string>& labels);

  absl::StatusOr<ImageId> Image(const std::filesystem::path& path) const;
  absl::StatusOr<int64_t> Category(int class_id) const;
  bool matched_by_order() const { return matched_by_order_; }

 private:
  struct Annotated {
    std::filesystem::path file_name;
    ImageId id;
  };

  absl::Status MatchCategories(const nlohmann::json& categories,
                               const std::vector<std::string>& labels);

  std::vector<int64_t> categories_;
  bool matched_by_order_ = false;
  std::optional<std::multimap<std::string, Annotated>> images_;  // By the name's last part.
};

}  // namespace yolo::image

#endif  // YOLO_IMAGE_COCO_IDS_H_
