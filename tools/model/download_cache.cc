#include "tools/model/download_cache.h"

#include <curl/curl.h>

#include <fstream>

#include "system/files.h"
#include "system/sha256.h"
#include "system/status.h"

namespace yolo::tools {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxDownloadBytes = size_t{1} << 30;
constexpr long kConnectTimeoutSeconds = 10;
constexpr long kStallTimeoutSeconds = 30;

size_t Append(char* data, size_t /*size*/, size_t count, void* to) {
  auto& body = *static_cast<std::string*>(to);
  return body.append(data, count).size() <= kMaxDownloadBytes ? count : 0;
}

}  // namespace

DownloadCache::DownloadCache(CacheOptions options)
    : options_(std::move(options)), curl_(curl_easy_init(), curl_easy_cleanup) {
  std::error_code error;  // A folder that cannot be listed is an empty cache.
  for (fs::recursive_directory_iterator
           entry(options_.folder, fs::directory_options::skip_permission_denied, error),
       end;
       entry != end; entry.increment(error)) {
    if (entry->is_regular_file(error)) by_name_.emplace(entry->path().filename(), entry->path());
  }
}

absl::StatusOr<fs::path> DownloadCache::Get(const RemoteFile& file) {
  const std::string name = fs::path(file.url).filename();
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
    if (std::ifstream stream(entry->second, std::ios::binary); Sha256(stream) == file.sha256)
      return entry->second;
  }
  if (options_.offline) {
    return absl::NotFoundError(absl::StrCat(
        name, by_name_.contains(name) ? " has the wrong SHA-256 under " : " is not under ",
        options_.folder.string(), ", and YOLO_OFFLINE forbids downloading it"));
  }

  const std::string url = options_.mirror.empty() ? file.url : options_.mirror + "/" + name;
  ASSIGN_OR_RETURN(const std::string body, Download(url));
  if (const std::string sha256 = Sha256(body); sha256 != file.sha256) {
    return absl::DataLossError(absl::StrCat(url, ": its SHA-256 is ", sha256, ", not ", file.sha256,
                                            ", so it was discarded"));
  }
  // A folder per hash, so that a user's file of the same name is never replaced.
  fs::path path = options_.folder / "downloads" / file.sha256.substr(0, 16) / name;
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) return absl::ErrnoToStatus(error.value(), path.parent_path().string());
  RETURN_IF_ERROR(WriteFileAtomically(path, {body}));
  return path;
}

absl::StatusOr<std::string> DownloadCache::Download(const std::string& url) {
  std::string body;
  CURL* const curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStallTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) {
    return absl::UnavailableError(absl::StrCat(url, ": ", curl_easy_strerror(result)));
  }
  long code = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  if (code != 200) return absl::UnavailableError(absl::StrCat(url, ": HTTP status ", code));
  return body;
}

}  // namespace yolo::tools
