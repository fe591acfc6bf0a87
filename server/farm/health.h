#ifndef YOLO_SERVER_FARM_HEALTH_H_
#define YOLO_SERVER_FARM_HEALTH_H_

#include <array>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "system/clock.h"

namespace yolo::server {

// Only the CPU is ever on standby. detector.proto has the same order.
enum class DeviceState {
  kAbsent,
  kLoading,
  kSelfTest,
  kServing,
  kThrottled,
  kQuarantined,
  kStandby
};
inline constexpr std::array kDeviceStateNames = {"absent",    "loading",     "self_test", "serving",
                                                 "throttled", "quarantined", "standby"};

// One card's state, and how long to leave it alone after a failure. It has no clock of its own.
//
//   absent, quarantined -> loading <-> self-test -> serving <-> throttled
//
// A failure in any state leads to one of the first two.
class Health {
 public:
  static constexpr double kHotCelsius = 85;
  static constexpr double kCoolCelsius = 80;

  // These two leave a serving card as it is, since it may be given a new model.
  void Load();
  void Test();
  void Admit(Clock::time_point now);
  // Without a reading, a card stays as hot as it was.
  void Sense(std::optional<double> celsius);

  // Returns the pause before the next try. NOT_FOUND makes it absent, and is looked at again soon.
  // Other pauses double, until it has served for a good while. After DATA_LOSS, which is a wrong
  // answer to a user, they are longer and never forgiven: such a card may well pass a self-test.
  Seconds Fail(const absl::Status& why, Clock::time_point now);

  DeviceState state() const {
    return state_ == DeviceState::kServing && duty_ < 1 ? DeviceState::kThrottled : state_;
  }
  bool serving() const { return state_ == DeviceState::kServing; }
  // The last failure, until it serves again.
  const std::string& reason() const { return reason_; }
  // The share of the time that it may work.
  double duty() const { return duty_; }
  int64_t quarantines() const { return quarantines_; }

 private:
  DeviceState state_ = DeviceState::kLoading;
  std::string reason_;
  double duty_ = 1;
  Clock::time_point admitted_;
  int absences_ = 0;
  int failures_ = 0;
  int wrong_answers_ = 0;
  int64_t quarantines_ = 0;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_HEALTH_H_
