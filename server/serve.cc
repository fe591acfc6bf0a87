#include "server/serve.h"

#include <systemd/sd-daemon.h>

#include <functional>
#include <thread>

#include "server/metrics/metrics_endpoint.h"
#include "server/models/model_folder.h"
#include "server/process/memory.h"
#include "server/process/signals.h"
#include "server/rpc/rpc_server.h"
#include "system/log.h"
#include "system/status.h"

namespace yolo::server {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// For cards at start-up. One that takes longer joins late.
constexpr seconds kTimeForCards(60);
// For load balancers to notice that the server is unready.
constexpr int kShutdownDelaySeconds = 3;
// After the drain, for the images that are already being decoded or run.
constexpr seconds kTimeForRunningWork(5);
constexpr milliseconds kLookPeriod(100);
constexpr milliseconds kCardLookPeriod(10);

absl::StatusOr<Address> Resolve(const std::string& flag, const Address& address) {
  absl::StatusOr<Address> resolved = ResolveForListening(address);
  RETURN_IF_ERROR(About(flag, resolved.status()));
  return resolved;
}

// Returns false if the server was told to stop meanwhile.
bool LoadOnCards(const ModelStore::Models& models, Farm& farm) {
  farm.Want(models);
  if (const size_t cards = farm.Describe().size() - 1; cards > 0)
    Log("cards to load and test: ", cards);
  const Clock::time_point limit = Clock::now() + kTimeForCards;
  for (const auto& model : models) {
    while (!farm.Settled(*model) && Clock::now() < limit) {
      if (WaitForStopSignal(kCardLookPeriod)) return false;
    }
  }
  return true;
}

void WatchModels(const std::stop_token& stop, ModelFolder& folder, Farm& farm,
                 Scheduler& scheduler) {
  const auto warm_up = [&](const std::shared_ptr<const ServedModel>& model) {
    farm.Want({model});
    while (!farm.Settled(*model)) {
      if (stop.stop_requested()) return Stopping();
      std::this_thread::sleep_for(kCardLookPeriod);
    }
    return scheduler.CanRun(*model) || !scheduler.AnyDeviceWorks()
               ? absl::OkStatus()
               : Invalid("no card can run it, and the server has --cards require");
  };
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kLookPeriod))
    folder.Update(Clock::now(), warm_up);
}

void Drain(RpcServer& rpc, Scheduler& scheduler, seconds delay, seconds timeout) {
  ExitAtTheLatestIn(delay + timeout + kTimeForRunningWork);
  rpc.SetReady(false);
  if (delay.count() > 0) Log("unready; serving for ", delay.count(), " s more");
  std::this_thread::sleep_for(delay);
  rpc.EndStreams();
  scheduler.Close();
  const int accepted = Total(scheduler.snapshot().backlogs).requests;
  Log("stopping; requests to finish: ", accepted);
  if (scheduler.WaitUntilEmpty(timeout)) {
    // Those answers bring their clients' next calls, which should be refused and not cut off.
    if (accepted > 0) std::this_thread::sleep_for(kLookPeriod);
    return;
  }
  Log("--drain-timeout has passed; failing the requests that have not begun to run");
  scheduler.Abort();
}

}  // namespace

absl::Status Serve(const Config& config) {
  ConfigureAllocator(config.threads);
  HoldStopSignals();

  // Before the models, which can take seconds to load.
  ASSIGN_OR_RETURN(const Address rpc_address, Resolve("--listen", config.listen));
  ASSIGN_OR_RETURN(const Address metrics_address,
                   Resolve("--metrics-listen", config.metrics_listen));
  RETURN_IF_ERROR(CheckExposure(config.security, rpc_address, metrics_address));
  ASSIGN_OR_RETURN(const auto credentials, Credentials::Load(config.security));
  ASSIGN_OR_RETURN(const device::cpu::Isa isa, device::cpu::ChooseIsa(config.isa));
  RETURN_IF_ERROR(Check(config.farm));

  // Each of these uses only those before it, so they are destroyed in a safe order.
  device::card::SharedFrames frames;
  WorkerPool pool(config.threads);
  const device::cpu::CpuDevice cpu(pool, isa);
  Log("device cpu: ", cpu.info().description);
  ModelStore models;
  ModelFolder folder(config.models, cpu, models);
  RETURN_IF_ERROR(folder.LoadAll());
  Metrics metrics;
  Scheduler scheduler({
      .cpu = cpu.info(),
      .cpu_serves = config.farm.use != CardUse::kRequire,
      .limit = config.queue_limit,
      .max_queue_delay = milliseconds(config.farm.max_queue_delay_ms),
      .card_timeout = milliseconds(config.farm.timeout_ms),
      .post = [&pool](std::function<void()> task) { pool.Post(std::move(task)); },
      .on_batch = std::bind_front(&Metrics::RecordBatch, &metrics),
  });
  Farm farm(config.farm, scheduler, frames);
  if (!LoadOnCards(models.models(), farm)) return absl::OkStatus();
  const auto ready = [&] { return scheduler.AnyDeviceWorks() && !models.models().empty(); };
  ASSIGN_OR_RETURN(const MetricsEndpoint endpoint, MetricsEndpoint::Start(metrics_address, [&] {
                     return metrics.Collect(models, scheduler.snapshot(), farm,
                                            credentials->tls().get(), ready());
                   }));
  ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> rpc,
                   RpcServer::Start(rpc_address, seconds(config.connection_age_s),
                                    {models, scheduler, farm, metrics, frames, *credentials,
                                     config.request_limits}));
  std::jthread watcher(WatchModels, std::ref(folder), std::ref(farm), std::ref(scheduler));

  rpc->SetReady(ready());
  ReleaseFreeMemory();
  Log("version " YOLO_VERSION, ready() ? " ready" : " waiting for a card", ": gRPC on ",
      rpc->address().ToString(), ", metrics on http://", endpoint.address().ToString(), "/metrics");
  sd_notify(/*unset_environment=*/0, "READY=1");
  for (int64_t looks = 1; !WaitForStopSignal(kLookPeriod); ++looks) {
    rpc->SetReady(ready());
    if (looks % (RpcServer::kNudgePeriod / kLookPeriod) != 0) continue;
    rpc->Nudge();
    credentials->Reload();
    ReleaseFreeMemory();
  }

  watcher.request_stop();
  Drain(
      *rpc, scheduler,
      seconds(config.shutdown_delay_s.value_or(rpc_address.loopback() ? 0 : kShutdownDelaySeconds)),
      seconds(config.drain_timeout_s));
  // What a hung card still has goes back to the queue, and fails there.
  if (!scheduler.WaitUntilEmpty({})) farm.FailAll(Stopping());
  scheduler.WaitUntilEmpty(kTimeForRunningWork);
  return absl::OkStatus();
}

}  // namespace yolo::server
