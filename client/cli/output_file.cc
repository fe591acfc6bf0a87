#include "client/cli/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/console.h"
#include "system/sha256.h"
#include "system/status.h"

namespace yolo::client {
namespace {

constexpr char kSuffix[] = ".progress";
constexpr char kHeading[] = "yolo-client progress 1 ";
// COCO's.
constexpr uint64_t kLongestEnding = 3;
constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;

std::string ShortHash(const std::string& text) { return Sha256(text).substr(0, 16); }

absl::Status Write(const Descriptor& file, const std::string& path, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file.get(), text.data(), text.size()));
    if (written < 0) return absl::ErrnoToStatus(errno, "cannot write " + path);
    text.remove_prefix(written);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Open(const std::filesystem::path& path,
                                            const std::string& settings) {
  if (std::error_code missing; std::filesystem::is_other(path, missing)) {
    return Invalid(path.string(),
                   " is not an ordinary file. Leave --output out to write to standard output.");
  }
  OutputFile file(path);
  file.results_ = Descriptor(open(path.c_str(), kFlags, 0666));
  if (file.results_.get() < 0) return absl::ErrnoToStatus(errno, "cannot write " + file.path_);
  if (flock(file.results_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Invalid("another yolo-client is writing ", file.path_);
  }
  const std::string heading = kHeading + ShortHash(settings);
  uint64_t results_end = 0;
  uint64_t progress_end = 0;
  RETURN_IF_ERROR(file.Recall(heading, results_end, progress_end));
  RETURN_IF_ERROR(file.KeepTail(results_end));

  file.progress_ = Descriptor(open((file.path_ + kSuffix).c_str(), kFlags, 0666));
  if (ftruncate(file.progress_.get(), progress_end) != 0 ||
      ftruncate(file.results_.get(), results_end) != 0) {
    return absl::ErrnoToStatus(errno, "cannot write " + file.path_ + kSuffix);
  }
  if (progress_end == 0)
    RETURN_IF_ERROR(Write(file.progress_, file.path_ + kSuffix, heading + "\n"));
  return file;
}

absl::Status OutputFile::Recall(const std::string& heading, uint64_t& results_end,
                                uint64_t& progress_end) {
  const auto size = static_cast<uint64_t>(lseek(results_.get(), 0, SEEK_END));
  const auto refuse = [&](const char* cause) {
    return Invalid(path_, cause, ". Remove it, or name another file.");
  };
  std::ifstream results(path_, std::ios::binary);
  std::ifstream progress(path_ + kSuffix, std::ios::binary);
  std::string line;
  if (std::getline(progress, line) && !line.starts_with(kHeading))
    return Invalid(path_, kSuffix, " is in the way. Name another file.");
  if (size == 0) return absl::OkStatus();
  if (line.empty())
    return refuse(" exists, and no earlier run has left a .progress file beside it");
  if (line != heading) return refuse(" was written with another model, format or options");

  for (progress_end = line.size() + 1; std::getline(progress, line) && !progress.eof();
       progress_end += line.size() + 1) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    Entry entry;
    if (fields.size() != 4 || !absl::SimpleAtoi(fields[0], &entry.bytes) ||
        entry.bytes > size - results_end || !absl::CUnescape(fields[2], &entry.key) ||
        !absl::CUnescape(fields[3], &entry.failure)) {
      break;
    }
    std::string text(entry.bytes, '\0');
    results.read(text.data(), std::ssize(text));
    if (ShortHash(text) != fields[1]) {
      // No format writes a zero byte, but a power cut leaves them.
      return text.find('\0') != std::string::npos
                 ? absl::OkStatus()
                 : refuse(" has been changed since it was written");
    }
    results_end += entry.bytes;
    entries_.push_back(std::move(entry));
  }
  return results_end > 0 || size <= kLongestEnding
             ? absl::OkStatus()
             : refuse(" has been changed since it was written");
}

// It is the remains of a crash, or something that the user added. There is no telling which.
absl::Status OutputFile::KeepTail(uint64_t start) const {
  if (lseek(results_.get(), 0, SEEK_END) - start <= kLongestEnding) return absl::OkStatus();
  const std::string aside = path_ + ".cut";
  std::ifstream results(path_, std::ios::binary);
  if (!(std::ofstream(aside, std::ios::binary | std::ios::app)
        << results.seekg(start).rdbuf() << std::flush)) {
    return Invalid("cannot write ", aside);
  }
  Note(path_ + " ended with text that is no whole result. That is now in " + aside);
  return absl::OkStatus();
}

absl::Status OutputFile::Add(const std::string& key, const std::string& text,
                             const std::string& failure) {
  // In this order, a run that is killed in between leaves nothing to cut off.
  RETURN_IF_ERROR(Write(progress_, path_ + kSuffix,
                        absl::StrCat(text.size(), "\t", ShortHash(text), "\t", absl::CEscape(key),
                                     "\t", absl::CEscape(failure), "\n")));
  return Append(text);
}

absl::Status OutputFile::Append(const std::string& text) { return Write(results_, path_, text); }

}  // namespace yolo::client
