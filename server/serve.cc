#include "server/serve.h"

#include <functional>

#include "device/cpu/cpu_device.h"
#include "server/metrics/metrics_endpoint.h"
#include "server/process/memory.h"
#include "server/process/signals.h"
#include "server/rpc/rpc_server.h"
#include "server/text.h"
#include "system/log.h"
#include "system/status.h"
#include "system/worker_pool.h"

namespace yolo::server {
namespace {

// After the drain, for the images that are already being decoded or run.
constexpr std::chrono::seconds kTimeForRunningWork(5);

// For cards at start-up. One that takes longer joins late.
constexpr std::chrono::seconds kTimeForCards(60);
constexpr std::chrono::milliseconds kLookPeriod(50);

absl::StatusOr<Address> Resolve(const std::string& flag, const Address& address) {
  absl::StatusOr<Address> resolved = ResolveForListening(address);
  RETURN_IF_ERROR(About(flag, resolved.status()));
  return resolved;
}

// Returns false if the server was told to stop meanwhile.
bool LoadOnCards(const ModelStore& store, Farm& farm) {
  for (const auto& model : store.models()) farm.Want(model);
  const Clock::time_point limit = Clock::now() + kTimeForCards;
  for (const auto& model : store.models()) {
    while (!farm.Settled(*model) && Clock::now() < limit) {
      if (WaitForStopSignal(std::chrono::milliseconds(10))) return false;
    }
  }
  return true;
}

void LogModels(const ModelStore& store) {
  for (const auto& model : store.models()) {
    const model::Network& network = model->network;
    Log("model ", Quoted(model->name), ": ", model->task(), ", ", network.input.width, "x",
        network.input.height, ", ", model->precision, ", ", network.labels.size(),
        " classes, digest ", model->digest);
  }
}

void Drain(RpcServer& rpc, Scheduler& scheduler, std::chrono::seconds timeout) {
  ExitAtTheLatestIn(timeout + kTimeForRunningWork);
  rpc.SetReady(false);
  scheduler.Close();
  Log("stopping; requests to finish: ", Total(scheduler.snapshot().backlogs).requests);
  if (scheduler.WaitUntilEmpty(timeout)) return;
  Log("--drain-timeout has passed; failing the requests that have not begun to run");
  scheduler.Abort();
  scheduler.WaitUntilEmpty(kTimeForRunningWork);
}

}  // namespace

absl::Status Serve(const Config& config) {
  ConfigureAllocator(config.threads);
  HoldStopSignals();

  // Before the models, which can take seconds to load.
  ASSIGN_OR_RETURN(const Address rpc_address, Resolve("--listen", config.listen));
  ASSIGN_OR_RETURN(const Address metrics_address,
                   Resolve("--metrics-listen", config.metrics_listen));
  ASSIGN_OR_RETURN(const device::cpu::Isa isa, device::cpu::ChooseIsa(config.isa));
  RETURN_IF_ERROR(Check(config.farm));

  // Each of these uses only those before it, so they are destroyed in a safe order.
  device::card::SharedFrames frames;
  WorkerPool pool(config.threads);
  const device::cpu::CpuDevice cpu(pool, isa);
  Log("device cpu: ", cpu.info().description);
  ASSIGN_OR_RETURN(const ModelStore models, ModelStore::Load(config.models, cpu));
  LogModels(models);
  Metrics metrics;
  Scheduler scheduler({
      .cpu = cpu.info(),
      .cpu_serves = config.farm.use != CardUse::kRequire,
      .limit = config.queue_limit,
      .max_queue_delay = std::chrono::milliseconds(config.farm.max_queue_delay_ms),
      .card_timeout = std::chrono::milliseconds(config.farm.timeout_ms),
      .post = [&pool](std::function<void()> task) { pool.Post(std::move(task)); },
      .on_batch = std::bind_front(&Metrics::RecordBatch, &metrics),
  });
  Farm farm(config.farm, scheduler, frames);
  if (!LoadOnCards(models, farm)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const MetricsEndpoint endpoint, MetricsEndpoint::Start(metrics_address, [&] {
                     return metrics.Collect(models.models(), scheduler.snapshot(), farm.Describe());
                   }));
  ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> rpc,
                   RpcServer::Start(rpc_address, {models, scheduler, farm, metrics, frames,
                                                  config.request_limits}));

  ReleaseFreeMemory();
  Log("version " YOLO_VERSION, scheduler.AnyDeviceWorks() ? " ready" : " waiting for a card",
      ": gRPC on ", rpc->address().ToString(), ", metrics on http://",
      endpoint.address().ToString(), "/metrics");
  for (int64_t looks = 1; !WaitForStopSignal(kLookPeriod); ++looks) {
    rpc->SetReady(scheduler.AnyDeviceWorks());
    if (looks % (RpcServer::kNudgePeriod / kLookPeriod) != 0) continue;
    rpc->Nudge();
    ReleaseFreeMemory();
  }

  Drain(*rpc, scheduler, std::chrono::seconds(config.drain_timeout_s));
  return absl::OkStatus();
}

}  // namespace yolo::server
