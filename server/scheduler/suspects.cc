#include "server/scheduler/suspects.h"

#include <algorithm>
#include <string>

namespace yolo::server {
namespace {

constexpr std::chrono::minutes kRemembered(5);
constexpr Seconds kMostBetweenTrials(120);

size_t HashOf(const Request& request) {
  // Bytes beyond a pixel's channels are arbitrary, and no card sees them.
  const image::Pixels& pixels = request.job.frame.pixels;
  const size_t channels = request.model->network.input.channels;
  std::string seen(pixels.begin(), pixels.end());
  for (size_t i = 0; i < seen.size(); ++i) {
    if (i % image::Frame::kBytesPerPixel >= channels) seen[i] = 0;
  }
  const std::hash<std::string> hash;
  return hash(seen) ^ hash(request.model->digest);
}

}  // namespace

void Suspects::Strike(Request& request, int card, uint64_t tenure, bool alone,
                      Clock::time_point now) {
  const size_t hash = HashOf(request);
  const std::lock_guard lock(mutex_);
  // Another copy may have been acquitted meanwhile, but this one's strikes stand.
  Entry& entry = entries_.try_emplace(hash, Entry{request.record}).first->second;
  Record& record = entry.record;
  if (std::exchange(entry.last_struck, {card, tenure}) != std::pair(card, tenure)) {
    if (record.struck.size() < kMaxStruck) record.struck.push_back(card);
    entry.between_trials = std::min(4 * entry.between_trials, kMostBetweenTrials);
  }
  record.since = now;
  record.on_trial = false;
  record.guilty |= alone;
  entry.next_trial = After(now, entry.between_trials);
  request.record = record;
}

void Suspects::Acquit(const Request& request) {
  const size_t hash = HashOf(request);
  const std::lock_guard lock(mutex_);
  entries_.erase(hash);
}

Record Suspects::Find(const Request& request, Clock::time_point now) {
  std::unique_lock lock(mutex_);
  std::erase_if(entries_,
                [&](const auto& entry) { return now - entry.second.record.since > kRemembered; });
  if (entries_.empty()) return {};
  lock.unlock();
  const size_t hash = HashOf(request);
  lock.lock();
  const auto found = entries_.find(hash);
  if (found == entries_.end()) return {};
  Entry& entry = found->second;
  Record record = entry.record;
  record.on_trial = now >= entry.next_trial;
  if (record.on_trial) entry.next_trial = After(now, entry.between_trials);
  return record;
}

}  // namespace yolo::server
