#include "server/scheduler/suspects.h"

#include <algorithm>
#include <string_view>

namespace yolo::server {
namespace {

constexpr std::chrono::minutes kRemembered(5);
constexpr size_t kMaxEntries = 1024;

size_t HashOf(const Request& request) {
  const image::Pixels& pixels = request.job.frame.pixels;
  const std::hash<std::string_view> hash;
  return hash({reinterpret_cast<const char*>(pixels.data()), pixels.size()}) ^
         hash(request.model->digest);
}

}  // namespace

void Suspects::Add(const Request& request, Clock::time_point now) {
  const Entry entry{HashOf(request), request.struck, now + kRemembered};
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kMaxEntries) entries_.pop_front();
  entries_.push_back(entry);
}

Struck Suspects::Find(const Request& request, Clock::time_point now) {
  std::unique_lock lock(mutex_);
  while (!entries_.empty() && entries_.front().expires <= now) entries_.pop_front();
  if (entries_.empty()) return {};
  lock.unlock();
  const size_t hash = HashOf(request);
  lock.lock();
  const auto found = std::ranges::find(entries_, hash, &Entry::hash);
  return found != entries_.end() ? found->struck : Struck();
}

}  // namespace yolo::server
