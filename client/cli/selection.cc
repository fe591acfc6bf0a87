#include "client/cli/selection.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "system/status.h"

namespace yolo::client {
namespace {

// Several classes may share a label.
bool AddClasses(const v1::Model& model, absl::string_view word, std::vector<int>& ids) {
  const size_t before = ids.size();
  for (int id = 0; id < model.labels_size(); ++id) {
    if (model.labels(id) == word) ids.push_back(id);
  }
  if (int id = 0; ids.size() == before && absl::SimpleAtoi(word, &id)) {
    if (id >= 0 && id < model.labels_size()) ids.push_back(id);
  }
  return ids.size() > before;
}

}  // namespace

absl::StatusOr<v1::Model> SelectModel(const v1::GetStatusResponse& status,
                                      const std::string& name) {
  std::vector<std::string> names;
  for (const v1::Model& model : status.models()) {
    if (model.name() == name || (name.empty() && status.models_size() == 1)) return model;
    names.push_back(model.name());
  }
  return absl::NotFoundError(absl::StrCat(
      name.empty() ? "the server has several models" : "the server has no model \"" + name + "\"",
      ". Give --model one of: ", absl::StrJoin(names, ", ")));
}

absl::Status CheckTask(const v1::Model& model, v1::Task task) {
  const bool classifies = model.task() == v1::TASK_CLASSIFY;
  if (classifies == (task == v1::TASK_CLASSIFY)) return absl::OkStatus();
  return Invalid("model ", model.name(),
                 classifies ? " is a classifier, and finds no boxes. Use `yolo-client classify`."
                            : " is a detector, not a classifier. Use `yolo-client detect`.");
}

absl::StatusOr<std::vector<int>> SelectClasses(const v1::Model& model,
                                               const std::vector<std::string>& words) {
  std::vector<int> ids;
  for (const std::string& word : words) {
    if (AddClasses(model, word, ids)) continue;
    for (const absl::string_view part : absl::StrSplit(word, ',')) {
      if (AddClasses(model, absl::StripAsciiWhitespace(part), ids)) continue;
      return Invalid("--class: model ", model.name(), " has no class \"", part,
                     "\". `yolo-client status` lists its classes.");
    }
  }
  return ids;
}

}  // namespace yolo::client
