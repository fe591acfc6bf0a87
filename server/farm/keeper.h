#ifndef YOLO_SERVER_FARM_KEEPER_H_
#define YOLO_SERVER_FARM_KEEPER_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "server/farm/auditor.h"
#include "server/farm/device_status.h"
#include "server/scheduler/scheduler.h"

namespace yolo::server {

// Looks after one card, on a thread of its own: attaches to it, loads and tests the models, hands
// it to the Scheduler, and after any failure starts over. Thread-safe.
class Keeper {
 public:
  struct Options {
    std::string name;
    // Starts or dials the card's process. NOT_FOUND if the card is not there.
    std::function<absl::StatusOr<device::card::Worker>()> reach;
    int audit_every = 0;
    std::vector<std::weak_ptr<const ServedModel>> models;
  };

  // `scheduler` must outlive it.
  Keeper(Options options, Scheduler& scheduler);

  Auditor& auditor() const { return *auditor_; }

  // The card holds each for as long as anyone else does.
  void Want(const std::vector<std::weak_ptr<const ServedModel>>& models);
  // Whether there is no point in waiting: it has tried the model, or is out of order.
  bool Settled(const ServedModel& model) const;
  // Never blocks.
  void Fail(const absl::Status& why);
  // All but `load`.
  DeviceStatus status() const;

 private:
  using Card = device::card::Card;
  struct Wanted {
    std::weak_ptr<const ServedModel> model;
    const ServedModel* address;
    bool tried = false;
    absl::Status refusal;
    Clock::time_point retry = Clock::time_point::max();
    std::weak_ptr<device::card::CardProgram> program;  // The model's route owns it.
  };

  void Run(const std::stop_token& stop);
  // Returns when the card has failed.
  absl::Status Attach(const std::stop_token& stop);
  absl::Status LoadDue(const std::shared_ptr<Card>& card, const device::DeviceInfo& info);
  // Returns a failure only if it is the card's and not the model's.
  absl::Status NoteOutcome(Card& card, Wanted& wanted, const ServedModel& model,
                           const absl::Status& outcome);
  absl::Status TimeAgain(const std::shared_ptr<Card>& card, const device::DeviceInfo& info);
  void Offer(const std::shared_ptr<Card>& card, const std::shared_ptr<const ServedModel>& model,
             std::shared_ptr<device::Program> program, Seconds per_image);
  void Enter(void (Health::*state)());
  std::vector<Wanted*> Due();
  void Sense(const device::card::Readings& readings);

  const Options options_;
  Scheduler& scheduler_;
  const int index_;
  const std::shared_ptr<Auditor> auditor_;
  Seconds trial_time_{};  // For an image of each model. Only the keeper's thread uses it.

  mutable std::mutex mutex_;  // Guards the fields below.
  Health health_;
  Clock::time_point next_try_;
  std::weak_ptr<Card> card_;
  std::list<Wanted> wanted_;  // Only the keeper's thread erases.
  device::card::Readings readings_;
  Clock::time_point sensed_;
  std::optional<double> energy_joules_;

  std::jthread thread_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_KEEPER_H_
