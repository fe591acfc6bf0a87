#include "client/cli/report.h"

#include <unordered_map>

#include "client/cli/console.h"
#include "client/formats/text.h"
#include "system/status.h"

namespace yolo::client {
namespace {

// The same, however the folder was spelt.
std::string KeyOf(const std::filesystem::path& working_folder, const std::filesystem::path& image) {
  return (working_folder / image).lexically_normal();
}

}  // namespace

absl::StatusOr<Report> Report::Begin(const std::vector<Input>& inputs, const std::string& output,
                                     const std::string& settings) {
  Report report;
  std::unordered_multimap<std::string_view, const OutputFile::Entry*> earlier;
  if (!output.empty()) {
    std::error_code ignored;
    report.working_folder_ = std::filesystem::current_path(ignored);
    ASSIGN_OR_RETURN(report.file_, OutputFile::Open(output, settings));
    for (const OutputFile::Entry& entry : report.file_->entries()) {
      earlier.emplace(entry.key, &entry);
      report.recalled_.emplace_back(entry.key, entry.bytes > 0);
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto found = earlier.empty()
                           ? earlier.end()
                           : earlier.find(KeyOf(report.working_folder_, inputs[i].path));
    if (found == earlier.end()) {
      report.left_.push_back(i);
      continue;
    }
    if (const std::string& why = found->second->failure; !why.empty())
      Note(report.failures_.emplace_back(inputs[i].path.string() + ": " + why));
    earlier.erase(found);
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
  RETURN_IF_ERROR(
      file_ ? file_->Add(KeyOf(working_folder_, image), text, absl::StrCat(failure.message()))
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
