#ifndef YOLO_SERVER_FARM_FARM_H_
#define YOLO_SERVER_FARM_FARM_H_

#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "device/card/shared_frames.h"
#include "server/farm/cpu_energy.h"
#include "server/farm/farm_config.h"
#include "server/farm/keeper.h"
#include "server/models/model_store.h"

namespace yolo::server {

// Fails if a remote card could be reached without TLS, or if a file that the flags name is no good.
absl::Status Check(const FarmConfig& config);

// All of a server's cards. It finds local ones as they appear, gives each a Keeper, and is the
// Scheduler's clock and so the cards' watchdog. Thread-safe.
class Farm {
 public:
  // `config` must pass Check. The other two must outlive the farm.
  Farm(FarmConfig config, Scheduler& scheduler, device::card::SharedFrames& frames);

  // Has every card, also later ones, load and test the models.
  void Want(const ModelStore::Models& models);
  // Whether every card has done so, or is out of order.
  bool Settled(const ServedModel& model) const;

  void FailAll(const absl::Status& why);

  // Whether it has seen a card, or the flags say that there should be one.
  bool ExpectsCards() const;

  // The CPU, then the cards.
  std::vector<DeviceStatus> Describe() const;

 private:
  void Run(const std::stop_token& stop);
  // These need mutex_.
  void FindLocalCards();
  void AddCard(const std::string& name,
               std::function<absl::StatusOr<device::card::Worker>()> reach);

  const FarmConfig config_;
  Scheduler& scheduler_;
  device::card::SharedFrames& frames_;

  mutable std::mutex mutex_;  // Guards the fields below.
  std::vector<std::weak_ptr<const ServedModel>> models_;
  std::set<std::string> names_;
  std::deque<Keeper> keepers_;  // In the Scheduler's order.
  CpuEnergy cpu_energy_;

  std::jthread thread_;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_FARM_H_
