#include "server/farm/health.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace yolo::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kForgivenAfter = 10min;

Seconds Backoff(int earlier, Seconds first, double factor, Seconds longest) {
  return std::min(first * std::pow(factor, std::min(earlier, 32)), longest);
}

}  // namespace

void Health::Load() {
  if (!serving()) state_ = DeviceState::kLoading;
}

void Health::Test() {
  if (!serving()) state_ = DeviceState::kSelfTest;
}

void Health::Admit(Clock::time_point now) {
  state_ = DeviceState::kServing;
  reason_.clear();
  admitted_ = now;
  absences_ = 0;
}

void Health::Sense(std::optional<double> celsius) {
  if (!celsius) return;
  if (*celsius > kHotCelsius) {
    // Half as much for every five degrees.
    duty_ = std::exp2(-std::min(std::ceil((*celsius - kHotCelsius) / 5), 4.0));
  } else {
    duty_ = *celsius < kCoolCelsius ? 1 : std::max(duty_, 0.5);
  }
}

Seconds Health::Fail(const absl::Status& why, Clock::time_point now) {
  const bool served = serving();
  if (served && now - admitted_ > kForgivenAfter) failures_ = 0;
  reason_ = absl::StrCat(why.message());
  if (absl::IsNotFound(why)) {
    state_ = DeviceState::kAbsent;
    return Backoff(absences_++, 250ms, 2, 4s);
  }
  state_ = DeviceState::kQuarantined;
  ++quarantines_;
  const Seconds pause = Backoff(failures_++, 500ms, 2, 1min);
  return served && absl::IsDataLoss(why) ? std::max(pause, Backoff(wrong_answers_++, 5s, 8, 24h))
                                         : pause;
}

}  // namespace yolo::server
