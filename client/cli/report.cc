#include "client/cli/report.h"

#include <unordered_map>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/console.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {
namespace {

namespace fs = std::filesystem;

fs::path Real(const fs::path& folder) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(folder / ".", ignored), ignored) / "";
}

}  // namespace

std::array<std::string, 2> Report::NamesOf(const fs::path& image) {
  auto& [real, from_output] = folders_[image.parent_path()];
  if (real.empty()) {
    real = Real(image.parent_path());
    from_output = real.lexically_relative(output_folder_);
  }
  return {real / image.filename(), from_output / image.filename()};
}

absl::StatusOr<Report> Report::Begin(const std::vector<Input>& inputs, const std::string& output,
                                     const std::string& settings) {
  Report report;
  std::unordered_multimap<std::string, size_t> entries_by_name;
  if (!output.empty()) {
    report.output_folder_ = Real(fs::path(output).parent_path());
    ASSIGN_OR_RETURN(report.file_, OutputFile::Open(output, settings));
    for (const OutputFile::Entry& entry : report.file_->entries()) {
      const std::pair<std::string, std::string> names = absl::StrSplit(entry.key, '\0');
      for (const std::string& name : {names.first, names.second})
        entries_by_name.emplace(name, report.recalled_.size());
      report.recalled_.emplace_back(names.first, entry.bytes > 0);
    }
  }
  std::map<size_t, size_t> inputs_by_entry;
  const auto recall = [&](size_t input) {
    for (const std::string& name : report.NamesOf(inputs[input].path)) {
      for (auto [it, end] = entries_by_name.equal_range(name); it != end; ++it) {
        if (inputs_by_entry.emplace(it->second, input).second) return true;
      }
    }
    return false;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (entries_by_name.empty() || !recall(i)) report.left_.push_back(i);
  }
  for (const auto& [entry, input] : inputs_by_entry) {
    report.earlier_.push_back(input);
    const std::string& why = report.file_->entries()[entry].failure;
    if (!why.empty()) Note(report.failures_.emplace_back(inputs[input].path.string() + ": " + why));
  }
  report.images_ = inputs.size();
  report.done_ = inputs.size() - report.left_.size();
  if (report.done_ > 0)
    Note(absl::StrCat(output, " already has ", WithCommas(report.done_), " of ",
                      Count(inputs.size(), "image")));
  report.progress_.emplace(report.done_, report.images_, output.empty());
  return report;
}

void Report::Tally(const std::string& image, const absl::Status& failure) {
  if (!failure.ok()) {
    progress_->Erase();
    Note(failures_.emplace_back(absl::StrCat(image, ": ", failure.message())));
  }
  ++done_;
  progress_->Advance();
}

absl::Status Report::Add(const std::string& image, const std::string& text,
                         const std::vector<std::string>& notes, const absl::Status& failure) {
  RETURN_IF_ERROR(file_ ? file_->Add(absl::StrJoin(NamesOf(image), std::string(1, '\0')), text,
                                     absl::StrCat(failure.message()))
                        : Print(text));
  if (!notes.empty()) progress_->Erase();
  for (const std::string& note : notes) Note(absl::StrCat(image, ": ", note));
  Tally(image, failure);
  return absl::OkStatus();
}

absl::Status Report::Postpone(const std::string& image, const absl::Status& failure) {
  ++postponed_;
  Tally(image, failure);
  return absl::OkStatus();
}

absl::Status Report::Finish(const std::string& ending, const absl::Status& stopped) {
  const absl::Status ended = file_ ? file_->Append(ending) : Print(ending);
  progress_->Erase();
  // After a long run they have scrolled away.
  if (progress_->shown() && !failures_.empty()) {
    Note("these failed:");
    for (const std::string& failure : failures_) Note("  " + failure);
  }
  const std::string of_all = " of " + Count(images_, "image");
  RETURN_IF_ERROR(About("stopped after " + WithCommas(done_) + of_all +
                            (file_ ? " (run the same command to go on)" : ""),
                        stopped));
  RETURN_IF_ERROR(ended);
  if (failures_.empty()) return absl::OkStatus();
  return absl::UnknownError(
      WithCommas(failures_.size()) + of_all + " failed" +
      (postponed_ > 0 ? ". The same command will try " + WithCommas(postponed_) + " of them again."
                      : ""));
}

}  // namespace yolo::client
