#include "server/models/served_model.h"

#include <future>

#include "system/status.h"

namespace yolo::server {
namespace {

device::Job BlankJob(const image::FrameFormat& format) {
  device::Job job;
  job.frame.pixels.resize(size_t{image::Frame::kBytesPerPixel} * format.width * format.height);
  job.frame.x = {.original = format.width, .offset = 0, .resized = format.width};
  job.frame.y = {.original = format.height, .offset = 0, .resized = format.height};
  job.options = {.min_score = hls::kOne / 2, .max_overlap = hls::kOne / 2, .max_detections = 1};
  return job;
}

absl::Status WarmUp(device::Program& program, const image::FrameFormat& format, int lanes) {
  std::vector<device::Job> jobs(lanes, BlankJob(format));
  std::vector<device::Job*> batches(lanes);
  std::vector<std::future<absl::Status>> outcomes;
  for (int lane = 0; lane < lanes; ++lane) {
    const auto outcome = std::make_shared<std::promise<absl::Status>>();
    outcomes.push_back(outcome->get_future());
    batches[lane] = &jobs[lane];
    program.Submit({&batches[lane], 1},
                   [outcome](absl::Status status) { outcome->set_value(std::move(status)); });
  }
  absl::Status status;
  for (auto& outcome : outcomes) status.Update(outcome.get());
  return status;
}

absl::StatusOr<std::unique_ptr<device::Program>> LoadWarm(device::Device& device,
                                                          const model::Plan& plan) {
  ASSIGN_OR_RETURN(auto program, device.Load(plan));
  RETURN_IF_ERROR(WarmUp(*program, plan.network.input, device.info().lanes));
  return program;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ServedModel>> MakeServedModel(
    std::string name, const model::StoredPlan& stored, std::span<device::Device* const> devices) {
  auto served = std::make_shared<ServedModel>(ServedModel{
      .name = std::move(name),
      .digest = stored.digest,
      .precision = model::PrecisionName(stored.plan.precision),
      .network = stored.plan.network,
  });
  int class_id = 0;
  for (const std::string& label : served->network.labels) {
    served->classes_by_label[label].push_back(class_id++);
  }
  for (device::Device* device : devices) {
    auto program = LoadWarm(*device, stored.plan);
    RETURN_IF_ERROR(About("cannot run on " + device->info().name, program.status()));
    served->programs.push_back(*std::move(program));
  }
  return served;
}

}  // namespace yolo::server
