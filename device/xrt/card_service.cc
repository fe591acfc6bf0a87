#include "device/xrt/card_service.h"

#include <map>
#include <random>
#include <thread>

#include "device/xrt/dispatcher.h"
#include "model/file/messages.h"
#include "proto/grpc_status.h"
#include "system/log.h"
#include "system/sha256.h"
#include "system/status.h"
#include "yolo/card/v1/card.grpc.pb.h"

namespace yolo::device::worker {
namespace {

namespace v1 = card::v1;

constexpr std::chrono::seconds kSensorPeriod(1);

class CardService final : public v1::Card::Service {
 public:
  CardService(CardChoice choice, std::span<const uint8_t> shared_frames)
      : choice_(std::move(choice)), shared_frames_(shared_frames) {}

  grpc::Status Attach(grpc::ServerContext* context,
                      grpc::ServerReaderWriter<v1::Event, v1::Order>* stream) override {
    if (taken_.exchange(true))
      return {grpc::FAILED_PRECONDITION, "another server is attached to it"};
    stream_ = stream;
    if (!local()) Log("attached to ", context->peer());
    // Opening may hang, and this thread has to notice the server go.
    std::thread(&CardService::OpenAndWatch, this).detach();
    for (v1::Order order; stream->Read(&order);) {
      if (const absl::Status status = Obey(order); !status.ok()) Report(card::FaultEvent(status));
    }
    if (!local()) Log("detached");
    _exit(kDetached);
  }

  grpc::Status Load(grpc::ServerContext* /*context*/, const v1::LoadRequest* request,
                    v1::LoadReply* reply) override {
    if (!open_ || request->attachment() != attachment_)
      return {grpc::FAILED_PRECONDITION, "attach first"};
    const absl::StatusOr<std::shared_ptr<ResidentModel>> model = FindOrLoad(*request);
    if (!model.ok()) return ToGrpc(model.status());
    if (const absl::Status grown = request->grow() ? (*model)->Grow(*fpga_) : absl::OkStatus();
        !grown.ok())
      return ToGrpc(grown);
    reply->set_estimated_seconds((*model)->forms.back().estimate().count());
    const std::lock_guard lock(mutex_);
    reply->set_model(++last_model_);
    models_[last_model_] = {request->digest(), *model};
    return grpc::Status::OK;
  }

 private:
  struct Entry {
    std::string digest;
    std::shared_ptr<ResidentModel> model;
  };

  // The log is then the server's own, which tells of faults itself.
  bool local() const { return !shared_frames_.empty(); }

  void Report(const v1::Event& event) {
    if (event.has_fault() && !local()) Log(event.fault());
    const std::lock_guard lock(write_mutex_);
    stream_->Write(event);
  }

  void OpenAndWatch() {
    auto fpga = Fpga::Open(choice_.device, choice_.xclbin);
    if (!fpga.ok()) return Report(card::FaultEvent(fpga.status()));
    fpga_ = *std::move(fpga);
    dispatcher_.emplace(static_cast<int>(fpga_->cores.size()),
                        std::bind_front(&CardService::Report, this));
    open_ = true;

    v1::Event event;
    *event.mutable_description() = fpga_->Describe();
    event.mutable_description()->set_attachment(attachment_);
    for (;; *event.mutable_readings() = fpga_->ReadSensors()) {
      Report(event);
      std::this_thread::sleep_for(kSensorPeriod);
    }
  }

  absl::StatusOr<std::shared_ptr<ResidentModel>> FindOrLoad(const v1::LoadRequest& request) {
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [id, entry] : models_) {
        if (entry.digest == request.digest()) return entry.model;
      }
    }
    if (request.plan().empty()) return absl::NotFoundError("the card does not hold this Plan");
    if (Sha256(request.plan()) != request.digest())
      return absl::InternalError("a Plan was damaged on its way");
    const absl::StatusOr<model::Plan> plan = model::ParsePlan(request.plan());
    if (!plan.ok()) return Invalid(plan.status().message());
    return ResidentModel::Load(*fpga_, *plan);
  }

  absl::Status Obey(const v1::Order& order) {
    const std::lock_guard lock(mutex_);
    for (const v1::Batch& batch : order.batches()) {
      const auto found = models_.find(batch.model());
      if (found == models_.end() || batch.images().empty())
        return Invalid("the server sent a batch without a model or an image");
      const std::shared_ptr<ResidentModel>& model = found->second.model;
      std::vector<card::Input> inputs;
      for (const v1::Image& image : batch.images()) {
        ASSIGN_OR_RETURN(inputs.emplace_back(),
                         card::ReadImage(image, model->shape, shared_frames_));
      }
      dispatcher_->Submit(batch, model, std::move(inputs));
    }
    for (const uint64_t model : order.unload()) models_.erase(model);
    return absl::OkStatus();
  }

  const CardChoice choice_;
  const std::span<const uint8_t> shared_frames_;
  // Keeps a late Load of an earlier attachment, or another server's, from taking room.
  const uint64_t attachment_ = std::random_device()();
  std::atomic<bool> taken_ = false;

  std::mutex write_mutex_;
  grpc::ServerReaderWriter<v1::Event, v1::Order>* stream_ = nullptr;

  std::atomic<bool> open_ = false;  // The next two are set before it.
  std::unique_ptr<Fpga> fpga_;
  std::optional<Dispatcher> dispatcher_;

  std::mutex mutex_;  // Guards the fields below.
  uint64_t last_model_ = 0;
  std::map<uint64_t, Entry> models_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeCardService(CardChoice choice,
                                               std::span<const uint8_t> shared_frames) {
  return std::make_unique<CardService>(std::move(choice), shared_frames);
}

}  // namespace yolo::device::worker
