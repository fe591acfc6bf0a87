// metrics_cost MODEL BATCH: prints the microseconds that timing and recording add to each image.
//
// Each is done right after a run of the model, and so finds the caches as it would in a server.
#include <algorithm>
#include <iostream>

#include "absl/strings/numbers.h"
#include "server/metrics/metrics.h"
#include "server/models/model_folder.h"
#include "system/semaphore.h"

namespace yolo::server {
namespace {

struct Answered final : Request {
  absl::StatusOr<image::Frame> Decode() override { return job.frame; }
  void Complete(const absl::Status& /*status*/) override {}
};

double MedianMicroseconds(const std::shared_ptr<const ServedModel>& model,
                          const device::DeviceInfo& device, int batch_size) {
  Metrics metrics;
  Answered request;
  request.model = model;
  request.job = model->self_test;
  device::Job* const job = &request.job;
  const std::vector<device::Job*> batch(batch_size, job);
  std::vector<double> microseconds;
  while (microseconds.size() < 101) {
    Semaphore recorded;
    model->cpu->Submit({&job, 1}, [&](const absl::Status& status) {
      const Clock::time_point start = Clock::now();
      metrics.RecordBatch(*model, device, batch);
      for (device::Job* const each : batch) {
        for (auto& time : each->layer_times) time = Clock::now() - start;
        metrics.RecordRequest(request, status.code());
      }
      microseconds.push_back(1e6 * Seconds(Clock::now() - start).count() / batch_size);
      recorded.Post();
    });
    recorded.Wait();
  }
  std::ranges::sort(microseconds);
  return microseconds[microseconds.size() / 2];
}

absl::Status Measure(const char* path, int batch_size) {
  WorkerPool pool(1);
  const device::cpu::CpuDevice cpu(pool, *device::cpu::ChooseIsa("auto"));
  ModelStore store;
  const absl::Status loaded = ModelFolder(path, cpu, store).LoadAll();
  if (loaded.ok())
    std::cout << MedianMicroseconds(store.models().front(), cpu.info(), batch_size) << "\n";
  return loaded;
}

}  // namespace
}  // namespace yolo::server

int main(int argc, char** argv) {
  int batch_size = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &batch_size) || batch_size < 1) return 2;
  const absl::Status status = yolo::server::Measure(argv[1], batch_size);
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
