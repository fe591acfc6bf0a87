#include "server/serve.h"

#include <functional>
#include <iostream>

#include "device/cpu/cpu_device.h"
#include "server/metrics/metrics_endpoint.h"
#include "server/process/memory.h"
#include "server/process/signals.h"
#include "server/rpc/rpc_server.h"
#include "server/text.h"
#include "system/status.h"
#include "system/worker_pool.h"

namespace yolo::server {
namespace {

// After the drain, for the images that are already being decoded or run.
constexpr std::chrono::seconds kTimeForRunningWork(5);

template <typename... Parts>
void Log(const Parts&... parts) {
  std::cerr << absl::StrCat("yolo-server: ", parts..., "\n");
}

absl::StatusOr<Address> Resolve(const std::string& flag, const Address& address) {
  absl::StatusOr<Address> resolved = ResolveForListening(address);
  RETURN_IF_ERROR(About(flag, resolved.status()));
  return resolved;
}

void LogContents(const ModelStore& store, std::span<const device::DeviceInfo> devices) {
  for (const device::DeviceInfo& info : devices) Log("device ", info.name, ": ", info.description);
  for (const auto& model : store.models()) {
    const model::Network& network = model->network;
    Log("model ", Quoted(model->name), ": ", model->task(), ", ", network.input.width, "x",
        network.input.height, ", ", model->precision, ", ", network.labels.size(),
        " classes, digest ", model->digest);
  }
}

void Drain(RpcServer& rpc, Scheduler& scheduler, std::chrono::seconds timeout) {
  ExitAtTheLatestIn(timeout + kTimeForRunningWork);
  rpc.GoUnready();
  scheduler.Close();
  Log("stopping; requests to finish: ", scheduler.snapshot().queued.requests);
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

  // Each of these uses only those before it, so they are destroyed in a safe order.
  WorkerPool pool(config.threads);
  const std::unique_ptr<device::Device> cpu = device::cpu::MakeCpuDevice(pool, isa);
  const std::vector<device::DeviceInfo> devices = {cpu->info()};
  ASSIGN_OR_RETURN(const ModelStore models, ModelStore::Load(config.models, std::array{cpu.get()}));
  Metrics metrics(models, devices);
  Scheduler scheduler({
      .devices = devices,
      .limit = config.queue_limit,
      .post = [&pool](std::function<void()> task) { pool.Post(std::move(task)); },
      .threads = pool.size(),
      .on_batch = std::bind_front(&Metrics::RecordBatch, &metrics),
  });
  ASSIGN_OR_RETURN(const MetricsEndpoint endpoint,
                   MetricsEndpoint::Start(metrics_address, metrics, scheduler));
  ASSIGN_OR_RETURN(
      const std::unique_ptr<RpcServer> rpc,
      RpcServer::Start(rpc_address, {models, scheduler, metrics, config.request_limits}));

  ReleaseFreeMemory();
  LogContents(models, devices);
  Log("version " YOLO_VERSION " ready: gRPC on ", rpc->address().ToString(), ", metrics on http://",
      endpoint.address().ToString(), "/metrics");
  while (!WaitForStopSignal(RpcServer::kNudgePeriod)) {
    rpc->Nudge();
    ReleaseFreeMemory();
  }

  Drain(*rpc, scheduler, std::chrono::seconds(config.drain_timeout_s));
  return absl::OkStatus();
}

}  // namespace yolo::server
