#include "server/models/served_model.h"

#include <algorithm>
#include <future>
#include <random>

#include "system/status.h"

namespace yolo::server {
namespace {

// Noise, and the best boxes of any score, unsuppressed, so that they depend on all of the network.
device::Job SelfTestJob(const model::Network& network) {
  constexpr int kBoxes = 1024;
  const image::FrameFormat& format = network.input;
  device::Job job;
  job.frame.pixels.resize(format.pixels() * image::Frame::kBytesPerPixel);
  std::ranges::generate(job.frame.pixels, std::minstd_rand());
  job.frame.x = {.original = format.width, .offset = 0, .resized = format.width};
  job.frame.y = {.original = format.height, .offset = 0, .resized = format.height};
  job.options = {.min_score = 0,
                 .max_overlap = hls::kOne,
                 .max_detections = std::min(kBoxes, network.head.top_k)};
  return job;
}

device::Job RunOnEveryLane(device::Program& program, const device::Job& job, int lanes) {
  std::vector<device::Job> jobs(lanes, job);
  std::vector<device::Job*> batches(lanes);
  std::vector<std::future<void>> ends;
  for (int lane = 0; lane < lanes; ++lane) {
    const auto end = std::make_shared<std::promise<void>>();
    ends.push_back(end->get_future());
    batches[lane] = &jobs[lane];
    program.Submit({&batches[lane], 1}, [end](const absl::Status& /*ok*/) { end->set_value(); });
  }
  for (const auto& end : ends) end.wait();
  return *std::ranges::min_element(jobs, {}, &device::Job::network_time);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ServedModel>> MakeServedModel(
    std::string name, model::StoredPlan stored, const device::cpu::CpuDevice& cpu) {
  auto served = std::make_shared<ServedModel>(ServedModel{
      .name = std::move(name),
      .digest = stored.digest,
      .precision = model::PrecisionName(stored.plan.precision),
      .network = stored.plan.network,
      .plan = std::move(stored.bytes),
  });
  int class_id = 0;
  for (const std::string& label : served->network.labels) {
    served->classes_by_label[label].push_back(class_id++);
  }
  ASSIGN_OR_RETURN(served->cpu, cpu.Load(stored.plan));
  served->self_test = RunOnEveryLane(*served->cpu, SelfTestJob(served->network), cpu.info().lanes);
  served->routes = {{served->cpu, kFirstTenure, served->self_test.network_time}};
  return served;
}

}  // namespace yolo::server
