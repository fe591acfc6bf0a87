#include "server/farm/keeper.h"

#include <algorithm>
#include <cmath>

#include "server/farm/self_test.h"
#include "server/text.h"
#include "system/log.h"
#include "system/status.h"

namespace yolo::server {
namespace {

using namespace std::chrono_literals;

// Programming an Alveo takes several seconds.
constexpr auto kTimeToOpen = 2min;
constexpr auto kTimedFor = 5s;
// An idle card is tried, so that it does not stay ready after it has failed. That takes no more
// than a hundredth of its time, however slow a simulated one is.
constexpr Seconds kLeastIdle(10);
constexpr int kIdlePerTrial = 100;
constexpr auto kLookPeriod = 50ms;
// For a model that found no room, unless another leaves sooner.
constexpr auto kRetryPeriod = 1min;

}  // namespace

Keeper::Keeper(Options options, Scheduler& scheduler)
    : options_(std::move(options)),
      scheduler_(scheduler),
      index_(scheduler.AddCard(options_.name)),
      auditor_(std::make_shared<Auditor>(options_.audit_every)) {
  Want(options_.models);
  thread_ = std::jthread(std::bind_front(&Keeper::Run, this));
}

void Keeper::Want(const std::vector<std::weak_ptr<const ServedModel>>& models) {
  const std::lock_guard lock(mutex_);
  for (const auto& model : models) wanted_.push_back({model, model.lock().get()});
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
  if (const Seconds wait = next_try_ - Clock::now();
      status.state == DeviceState::kQuarantined && wait > 1s) {
    absl::StrAppend(&status.reason, " (next try in ", std::lround(wait.count()), " s)");
  }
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
    next_try_ = After(Clock::now(), pause);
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
  trial_time_ = {};
  for (;;) {
    Sense(card->readings());
    absl::Status status = LoadDue(card, info);
    if (status.ok() &&
        (scheduler_.PassedOver(index_, kTimedFor) ||
         scheduler_.Idle(index_, std::max(kLeastIdle, kIdlePerTrial * trial_time_)))) {
      status = TimeAgain(card, info);
    }
    if (!status.ok()) card->Fail(status);
    RETURN_IF_ERROR(card->AwaitFailure(kLookPeriod));
  }
}

absl::Status Keeper::LoadDue(const std::shared_ptr<Card>& card, const device::DeviceInfo& info) {
  struct Loaded {
    Wanted* wanted;
    std::shared_ptr<const ServedModel> model;
    std::shared_ptr<device::card::CardProgram> program;
    Seconds per_image;
  };
  // Every model gets the memory that it needs before any gets more.
  std::vector<Loaded> loaded;
  absl::Status refusal;
  const std::vector<Wanted*> due = Due();
  for (Wanted* wanted : due) {
    const std::shared_ptr<const ServedModel> model = wanted->model.lock();
    if (model == nullptr) continue;
    Enter(&Health::Load);
    const auto program = card->Load(model->digest, model->plan, model->network, /*grow=*/false);
    RETURN_IF_ERROR(NoteOutcome(*card, *wanted, *model, program.status()));
    program.ok() ? loaded.push_back({wanted, model, *program}) : void(refusal = wanted->refusal);
  }
  // A card takes no work until it has passed with every model that it holds.
  for (auto& [wanted, model, program, per_image] : loaded) {
    Enter(&Health::Test);
    const auto grown = card->Load(model->digest, model->plan, model->network, /*grow=*/true);
    RETURN_IF_ERROR(NoteOutcome(*card, *wanted, *model, grown.status()));
    ASSIGN_OR_RETURN(program, grown);
    ASSIGN_OR_RETURN(per_image, SelfTest(*card, info, *program, *model));
  }

  std::unique_lock lock(mutex_);
  const bool joins = !health_.serving();
  lock.unlock();
  if (joins && loaded.empty()) return refusal;
  if (joins) scheduler_.Enlist(index_, info);
  for (const Loaded& it : loaded) Offer(card, it.model, it.program, it.per_image);
  lock.lock();
  for (const Loaded& it : loaded) it.wanted->program = it.program;
  for (Wanted* wanted : due) wanted->tried = true;
  if (joins) {
    health_.Admit(Clock::now());
    Log("card ", options_.name, " is serving: ", OneLine(info.description));
  }
  return absl::OkStatus();
}

absl::Status Keeper::NoteOutcome(Card& card, Wanted& wanted, const ServedModel& model,
                                 const absl::Status& outcome) {
  const absl::Status status = About("model " + Quoted(model.name), outcome);
  if (!status.ok() && !absl::IsInvalidArgument(status) && !absl::IsResourceExhausted(status)) {
    // A call that broke off may have heard of it before the card knows why.
    RETURN_IF_ERROR(card.AwaitFailure(200ms));
    return absl::InternalError(status.message());
  }
  const std::lock_guard lock(mutex_);
  if (health_.reason().empty() && !status.ok() && wanted.refusal != status) {
    Log("card ", options_.name, " cannot run ", OneLine(absl::StrCat(status.message())));
  }
  wanted.refusal = status;
  wanted.retry =
      absl::IsResourceExhausted(status) ? Clock::now() + kRetryPeriod : Clock::time_point::max();
  return absl::OkStatus();
}

// A card that was once measured as slow would otherwise get no work to prove that wrong.
absl::Status Keeper::TimeAgain(const std::shared_ptr<Card>& card, const device::DeviceInfo& info) {
  std::unique_lock lock(mutex_);
  const std::list<Wanted> all = wanted_;
  lock.unlock();
  trial_time_ = {};
  for (const Wanted& wanted : all) {
    const auto model = wanted.model.lock();
    const auto program = wanted.program.lock();
    if (model == nullptr || program == nullptr) continue;
    ASSIGN_OR_RETURN(const Seconds per_image,
                     SelfTest(*card, info, *program, *model, /*timing_only=*/true));
    Offer(card, model, program, per_image);
  }
  return absl::OkStatus();
}

void Keeper::Offer(const std::shared_ptr<Card>& card,
                   const std::shared_ptr<const ServedModel>& model,
                   std::shared_ptr<device::Program> program, Seconds per_image) {
  const auto condemn = [weak = std::weak_ptr(card)] {
    if (const auto strong = weak.lock())
      strong->Fail(absl::DataLossError("the audit found an answer that differs from the CPU's"));
  };
  trial_time_ += per_image;
  scheduler_.Offer(index_, *model, auditor_->Watch(std::move(program), model, condemn), per_image);
}

void Keeper::Enter(void (Health::*state)()) {
  const std::lock_guard lock(mutex_);
  (health_.*state)();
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
