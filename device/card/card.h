#ifndef YOLO_DEVICE_CARD_CARD_H_
#define YOLO_DEVICE_CARD_CARD_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "device/card/worker.h"
#include "device/device.h"
#include "model/network.h"
#include "system/clock.h"

namespace yolo::device::card {

// Unset where there is no sensor.
struct Readings {
  std::optional<double> power_watts;
  std::optional<double> temperature_celsius;
};

// A Plan that is resident on a card, until this is destroyed. It may outlive the Card, and then
// cancels every batch.
class CardProgram : public Program {
 public:
  // Runs `job` in every way that the card has, on every core. Fails with DATA_LOSS unless each
  // gives the detections that `job` already holds. `done` is as for Submit.
  virtual void SelfTest(const Job& job, std::function<void(absl::Status)> done) = 0;

  // For the core's longest run.
  Seconds estimate{};
};

// The server's side of one attachment to a yolo-card. It works until its first failure, of whatever
// kind, which fails every batch in flight and is final. Thread-safe.
class Card {
 public:
  static std::unique_ptr<Card> Attach(Worker worker);
  // Returns once every batch has ended, which does not depend on the worker. Kills a local one.
  virtual ~Card() = default;

  // Waits for the worker to open its card. NOT_FOUND if it cannot be reached. Sets no name.
  virtual absl::StatusOr<DeviceInfo> Describe(Seconds timeout) = 0;
  // Blocks. `plan` is sent only if the worker lacks `digest`. card.proto has `grow` and the
  // failures.
  virtual absl::StatusOr<std::shared_ptr<CardProgram>> Load(const std::string& digest,
                                                            const std::string& plan,
                                                            const model::Network& network,
                                                            bool grow) = 0;

  // The latest.
  virtual Readings readings() const = 0;

  // Never blocks. No answer that arrives afterwards is passed on.
  virtual void Fail(absl::Status why) = 0;
  // The failure, as soon as there is one, or OK after `timeout`.
  virtual absl::Status AwaitFailure(Seconds timeout) = 0;
};

}  // namespace yolo::device::card

#endif  // YOLO_DEVICE_CARD_CARD_H_
