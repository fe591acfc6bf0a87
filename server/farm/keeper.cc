#include "server/farm/keeper.h"

#include <algorithm>

#include "server/farm/self_test.h"
#include "server/text.h"
#include "system/log.h"
#include "system/status.h"

namespace yolo::server {
namespace {

using namespace std::chrono_literals;

// Programming an Alveo takes several seconds.
constexpr auto kTimeToOpen = 2min;
constexpr auto kLookPeriod = 50ms;
// For a model that found no room, unless another leaves sooner.
constexpr auto kRetryPeriod = 1min;

}  // namespace

Keeper::Keeper(Options options, Scheduler& scheduler)
    : options_(std::move(options)),
      scheduler_(scheduler),
      index_(scheduler.AddCard(options_.name)),
      auditor_(std::make_shared<Auditor>(options_.audit_every)) {
  for (const auto& model : options_.models) Want(model.lock());
  thread_ = std::jthread(std::bind_front(&Keeper::Run, this));
}

void Keeper::Want(const std::shared_ptr<const ServedModel>& model) {
  const std::lock_guard lock(mutex_);
  wanted_.push_back({model, model.get()});
}

bool Keeper::Settled(const ServedModel& model) const {
  const std::lock_guard lock(mutex_);
  if (!health_.serving()) return !health_.reason().empty();
  return std::ranges::any_of(wanted_, [&](const Wanted& it) {
    return it.address == &model && it.tried && !it.model.expired();
  });
}

void Keeper::Fail(const absl::Status& why) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Card> card = card_.lock();
  lock.unlock();
  if (card != nullptr) card->Fail(why);
}

DeviceStatus Keeper::status() const {
  const std::lock_guard lock(mutex_);
  DeviceStatus status{.state = health_.state(),
                      .reason = health_.state() == DeviceState::kThrottled
                                    ? absl::StrCat("it is hot, and may work ", 100 * health_.duty(),
                                                   "% of the time")
                                    : health_.reason(),
                      .readings = readings_,
                      .energy_joules = energy_joules_,
                      .quarantines = health_.quarantines(),
                      .audit_matches = auditor_->matches(),
                      .audit_mismatches = auditor_->mismatches()};
  for (const Wanted& it : wanted_) {
    if (health_.serving() && !it.refusal.ok() && !it.model.expired())
      status.unfit.emplace_back(it.refusal.message());
  }
  return status;
}

void Keeper::Run(const std::stop_token& stop) {
  for (std::condition_variable_any never;;) {
    const absl::Status failure = Attach(stop);
    scheduler_.Withdraw(index_);
    if (stop.stop_requested()) return;

    std::unique_lock lock(mutex_);
    const bool news = health_.reason() != failure.message();
    const Seconds pause = health_.Fail(failure, Clock::now());
    if (news)
      Log("card ", options_.name, " is ", kDeviceStateNames[static_cast<int>(health_.state())],
          ": ", OneLine(health_.reason()));
    readings_ = {};
    std::erase_if(wanted_, [](const Wanted& it) { return it.model.expired(); });
    for (Wanted& it : wanted_) it = {it.model, it.address};
    if (never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) return;
  }
}

absl::Status Keeper::Attach(const std::stop_token& stop) {
  ASSIGN_OR_RETURN(device::card::Worker worker, options_.reach());
  const std::shared_ptr<Card> card = Card::Attach(std::move(worker));
  const std::stop_callback let_go(
      stop, [&] { card->Fail(absl::CancelledError("the server is stopping")); });
  ASSIGN_OR_RETURN(const device::DeviceInfo info, card->Describe(kTimeToOpen));
  {
    const std::lock_guard lock(mutex_);
    card_ = card;
  }
  for (;;) {
    if (const absl::Status status = Tend(card, info); !status.ok()) card->Fail(status);
    RETURN_IF_ERROR(card->AwaitFailure(kLookPeriod));
  }
}

absl::Status Keeper::Tend(const std::shared_ptr<Card>& card, const device::DeviceInfo& info) {
  Sense(card->readings());
  // A card takes no work until it has passed with every model that it can hold.
  std::vector<Loaded> passed;
  absl::Status refusal;
  const std::vector<Wanted*> due = Due();
  for (Wanted* wanted : due) {
    std::shared_ptr<const ServedModel> model = wanted->model.lock();
    if (model == nullptr) continue;
    absl::StatusOr<Loaded> loaded = LoadAndTest(card, info, model);
    const absl::Status status = About("model " + Quoted(model->name), loaded.status());
    if (loaded.ok()) {
      passed.push_back(*std::move(loaded));
    } else if (absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status)) {
      refusal = status;
    } else {
      // A call that broke off may have heard of it before the card knows why.
      RETURN_IF_ERROR(card->AwaitFailure(200ms));
      return absl::InternalError(status.message());
    }
    const std::lock_guard lock(mutex_);
    if (health_.reason().empty() && !status.ok() && wanted->refusal != status)
      Log("card ", options_.name, " cannot run ", OneLine(absl::StrCat(status.message())));
    wanted->refusal = status;
    wanted->retry =
        absl::IsResourceExhausted(status) ? Clock::now() + kRetryPeriod : Clock::time_point::max();
  }

  std::unique_lock lock(mutex_);
  const bool joins = !health_.serving();
  lock.unlock();
  if (joins && passed.empty()) return refusal;
  if (joins) scheduler_.Enlist(index_, info);
  for (Loaded& it : passed)
    scheduler_.Offer(index_, *it.model, std::move(it.program), it.per_image);
  lock.lock();
  for (Wanted* wanted : due) wanted->tried = true;
  if (joins) {
    health_.Admit(Clock::now());
    Log("card ", options_.name, " is serving: ", OneLine(info.description));
  }
  return absl::OkStatus();
}

absl::StatusOr<Keeper::Loaded> Keeper::LoadAndTest(const std::shared_ptr<Card>& card,
                                                   const device::DeviceInfo& info,
                                                   std::shared_ptr<const ServedModel> model) {
  const auto enter = [this](void (Health::*state)()) {
    const std::lock_guard lock(mutex_);
    (health_.*state)();
  };
  enter(&Health::Load);
  ASSIGN_OR_RETURN(const auto program, card->Load(model->digest, model->plan, model->network));
  enter(&Health::Test);
  ASSIGN_OR_RETURN(const Seconds per_image, SelfTest(*card, info, *program, *model));
  const auto condemn = [weak = std::weak_ptr(card)] {
    if (const auto strong = weak.lock())
      strong->Fail(absl::DataLossError("the audit found an answer that differs from the CPU's"));
  };
  auto watched = auditor_->Watch(program, model, condemn);
  return Loaded{std::move(model), std::move(watched), per_image};
}

std::vector<Keeper::Wanted*> Keeper::Due() {
  const std::lock_guard lock(mutex_);
  const bool room_freed =
      std::erase_if(wanted_, [](const Wanted& it) { return it.model.expired(); }) > 0;
  std::vector<Wanted*> due;
  for (Wanted& it : wanted_) {
    // The card hears of the unloading a moment later.
    if (room_freed && absl::IsResourceExhausted(it.refusal))
      it.retry = Clock::now() + 2 * kLookPeriod;
    if (!it.tried || Clock::now() >= it.retry) due.push_back(&it);
  }
  return due;
}

void Keeper::Sense(const device::card::Readings& readings) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  const Seconds span = now - std::exchange(sensed_, now);
  if (readings.power_watts)
    energy_joules_ = energy_joules_.value_or(0) +
                     std::max(readings_.power_watts.value_or(0), 0.0) * span.count();
  readings_ = readings;

  const double before = health_.duty();
  health_.Sense(readings.temperature_celsius);
  const double duty = health_.duty();
  lock.unlock();
  if (duty == before) return;
  Log("card ", options_.name, " is at ", *readings.temperature_celsius, " C, and may work ",
      100 * duty, "% of the time");
  scheduler_.SetDuty(index_, duty);
}

}  // namespace yolo::server
