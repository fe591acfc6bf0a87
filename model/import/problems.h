#ifndef YOLO_MODEL_IMPORT_PROBLEMS_H_
#define YOLO_MODEL_IMPORT_PROBLEMS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace yolo::model {

// OK if there are none, and otherwise a failure that gives one to a line.
inline absl::Status ListProblems(std::vector<std::string> problems) {
  constexpr size_t kMostShown = 100;
  if (problems.size() > kMostShown) {
    problems[kMostShown] = absl::StrCat("and ", problems.size() - kMostShown, " more");
    problems.resize(kMostShown + 1);
  }
  return problems.empty() ? absl::OkStatus()
                          : absl::InvalidArgumentError(absl::StrJoin(problems, "\n"));
}

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_PROBLEMS_H_
