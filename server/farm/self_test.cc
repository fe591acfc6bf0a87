#include "server/farm/self_test.h"

#include <future>

#include "system/status.h"

namespace yolo::server {
namespace {

// Nothing has been measured yet. A simulated core is thousands of times slower than its estimate,
// and shares a processor with the others.
Seconds Patience(const device::DeviceInfo& info, Seconds estimate) {
  return Seconds(10) + estimate * (info.simulated ? 30'000 * info.cores : 100);
}

}  // namespace

absl::StatusOr<Seconds> SelfTest(device::card::Card& card, const device::DeviceInfo& info,
                                 device::card::CardProgram& program, const ServedModel& model,
                                 bool timing_only) {
  const auto await = [&](const auto& start) {
    const auto end = std::make_shared<std::promise<void>>();
    const std::future<void> ended = end->get_future();
    start([end](const absl::Status& /*as the card's*/) { end->set_value(); });
    if (ended.wait_for(Patience(info, program.estimate)) != std::future_status::ready) {
      card.Fail(absl::DeadlineExceededError("it hung in the self-test"));
    }
    ended.wait();
    return card.AwaitFailure({});
  };
  if (!timing_only)
    RETURN_IF_ERROR(await([&](auto done) { program.SelfTest(model.self_test, std::move(done)); }));

  device::Job job{model.self_test.frame, model.self_test.options};
  job.options.min_score = hls::kOne;
  device::Job* const batch = &job;
  const Clock::time_point start = Clock::now();
  RETURN_IF_ERROR(await([&](auto done) { program.Submit({&batch, 1}, std::move(done)); }));
  return Clock::now() - start;
}

}  // namespace yolo::server
