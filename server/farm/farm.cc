#include "server/farm/farm.h"

#include "device/card/discovery.h"
#include "system/status.h"

namespace yolo::server {
namespace {

constexpr std::chrono::milliseconds kTickPeriod(20);
constexpr std::chrono::milliseconds kPause(500);
constexpr int kTicksPerSurvey = 50;

}  // namespace

absl::Status Check(const FarmConfig& config) {
  if (config.use == CardUse::kOff) return absl::OkStatus();
  if (std::error_code error;
      !config.xclbin.empty() && !std::filesystem::exists(config.xclbin, error)) {
    return Invalid("--xclbin: there is no ", config.xclbin.string());
  }
  for (const Address& address : config.remote_cards) {
    if (!address.loopback() && config.tls.certificate.empty()) {
      return Invalid("--remote-card ", address.ToString(),
                     " needs mutual TLS. Pass --card-tls-cert, --card-tls-key and --card-tls-ca.");
    }
  }
  return ReadTls(config.tls).status();
}

Farm::Farm(FarmConfig config, Scheduler& scheduler, device::card::SharedFrames& frames)
    : config_(std::move(config)), scheduler_(scheduler), frames_(frames) {
  FindLocalCards();
  for (const Address& address : config_.remote_cards) {
    AddCard(address.ToString(),
            [this, address] { return device::card::DialWorker(address, config_.tls); });
  }
  thread_ = std::jthread(std::bind_front(&Farm::Run, this));
}

void Farm::Want(const ModelStore::Models& models) {
  const std::lock_guard lock(mutex_);
  std::erase_if(models_, [](const auto& it) { return it.expired(); });
  models_.insert(models_.end(), models.begin(), models.end());
  for (Keeper& keeper : keepers_) keeper.Want({models.begin(), models.end()});
}

void Farm::FailAll(const absl::Status& why) {
  const std::lock_guard lock(mutex_);
  for (Keeper& keeper : keepers_) keeper.Fail(why);
}

bool Farm::Settled(const ServedModel& model) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(keepers_, [&](const Keeper& keeper) { return keeper.Settled(model); });
}

bool Farm::ExpectsCards() const {
  if (config_.use != CardUse::kPrefer) return config_.use == CardUse::kRequire;
  const std::lock_guard lock(mutex_);
  return !keepers_.empty() || !config_.xclbin.empty();
}

std::vector<DeviceStatus> Farm::Describe() const {
  const std::lock_guard lock(mutex_);
  const bool standby = config_.use == CardUse::kRequire;
  std::vector<DeviceStatus> devices = {
      {.state = standby ? DeviceState::kStandby : DeviceState::kServing,
       .reason = standby ? "the server has --cards require" : "",
       .readings = {.power_watts = cpu_energy_.watts()},
       .energy_joules = cpu_energy_.joules()}};
  for (const Keeper& keeper : keepers_) devices.push_back(keeper.status());
  for (size_t i = 0; DeviceLoad & load : scheduler_.snapshot().devices)
    devices[i++].load = std::move(load);
  return devices;
}

void Farm::Run(const std::stop_token& stop) {
  Clock::time_point last_tick = Clock::now();
  for (int64_t tick = 0, first_verdict = 0; !stop.stop_requested(); ++tick) {
    std::this_thread::sleep_for(kTickPeriod);
    const std::vector<int> stuck = scheduler_.Tick();
    // If this process was paused, the answers may be there and not yet read.
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(last_tick, now) > kPause) first_verdict = tick + kPause / kTickPeriod;
    const std::lock_guard lock(mutex_);
    for (const int card : stuck) {
      if (tick >= first_verdict)
        keepers_[card - kCpu - 1].Fail(
            absl::DeadlineExceededError("it hung: a batch outlasted --card-timeout"));
    }
    if (tick % kTicksPerSurvey != 0) continue;
    FindLocalCards();
    cpu_energy_.Sample(Clock::now());
  }
}

void Farm::FindLocalCards() {
  if (config_.use == CardUse::kOff) return;
  for (const std::string& address : device::card::FindLocalCards()) {
    AddCard(address, [this, address]() -> absl::StatusOr<device::card::Worker> {
      RETURN_IF_ERROR(device::card::CheckLocalCard(address));
      if (config_.xclbin.empty())
        return absl::NotFoundError("no xclbin. Start the server with --xclbin.");
      return SpawnWorker(address, config_.xclbin, frames_);
    });
  }
}

void Farm::AddCard(const std::string& name,
                   std::function<absl::StatusOr<device::card::Worker>()> reach) {
  if (config_.use == CardUse::kOff || !names_.insert(name).second) return;
  keepers_.emplace_back(Keeper::Options{name, std::move(reach), config_.audit_every, models_},
                        scheduler_);
  for (const Keeper& keeper : keepers_)
    keeper.auditor().SetShare(config_.audit_budget_percent / 100.0 / keepers_.size());
}

}  // namespace yolo::server
