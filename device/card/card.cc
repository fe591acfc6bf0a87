#include "device/card/card.h"

#include <grpcpp/channel.h>
#include <pthread.h>

#include <future>
#include <thread>

#include "absl/strings/str_format.h"
#include "device/card/outbox.h"
#include "kernels/boards/boards.h"
#include "proto/grpc_status.h"
#include "system/status.h"
#include "yolo/card/v1/card.grpc.pb.h"

namespace yolo::device::card {
namespace {

using namespace std::chrono_literals;

// To send the weights and to compile, on a Zynq.
constexpr auto kTimeToLoad = 10min;
// One batch at work, and the next already on the card.
constexpr int kLanes = 2;
constexpr int kImagesPerCore = 8;
constexpr int kMaxBatch = 32;
constexpr uint32_t kMaxCores = 1024;

class ResidentProgram final : public CardProgram {
 public:
  ResidentProgram(std::shared_ptr<Outbox> outbox, uint64_t model, const model::Network& network)
      : outbox_(std::move(outbox)), model_(model), shape_(network) {}
  ~ResidentProgram() override { outbox_->Unload(model_); }

  void Submit(std::span<Job* const> batch, std::function<void(absl::Status)> done) override {
    // The batch may end, and take this Program with it, before Add returns.
    std::shared_ptr(outbox_)->Add({model_, shape_, batch, nullptr, std::move(done)});
  }
  void SelfTest(const Job& job, std::function<void(absl::Status)> done) override {
    outbox_->Add({model_, shape_, {}, &job, std::move(done)});
  }

 private:
  const std::shared_ptr<Outbox> outbox_;
  const uint64_t model_;
  const ModelShape shape_;
};

// One thread sends and one receives, so that whoever submits never waits for the worker.
class AttachedCard final : public Card {
 public:
  explicit AttachedCard(Worker worker)
      : worker_(std::move(worker)), stub_(worker_.channel), receiver_([this] { Run(); }) {}
  ~AttachedCard() override { Fail(absl::CancelledError("the server let go of it")); }

  absl::StatusOr<DeviceInfo> Describe(Seconds timeout) override {
    if (description_.wait_for(timeout) != std::future_status::ready) {
      Fail(absl::DeadlineExceededError(
          absl::StrFormat("opening it took over %.0f s", timeout.count())));
    }
    const v1::Description& it = description_.get();
    RETURN_IF_ERROR(AwaitFailure({}));
    const auto cores = static_cast<int>(it.cores());
    const core::Board* board = core::FindBoard(it.board());
    return DeviceInfo{
        .description = absl::StrFormat(
            "%s%s, %d %s at %d MHz, head on the %s", it.simulated() ? "simulated " : "", it.board(),
            cores, cores == 1 ? "core" : "cores", it.clock_mhz(), it.has_head() ? "card" : "host"),
        .lanes = kLanes,
        .max_batch = std::min(kImagesPerCore * cores, kMaxBatch),
        .cores = cores,
        .simulated = it.simulated(),
        .core_peak_gops = board ? 2e-3 * board->core.macs_per_cycle() * it.clock_mhz() : 0};
  }

  absl::StatusOr<std::shared_ptr<CardProgram>> Load(const std::string& digest,
                                                    const std::string& plan,
                                                    const model::Network& network,
                                                    bool grow) override {
    v1::LoadRequest request;
    request.set_attachment(description_.get().attachment());
    request.set_digest(digest);
    request.set_grow(grow);
    v1::LoadReply reply;
    absl::Status status = CallLoad(request, reply);
    if (absl::IsNotFound(status)) {
      request.set_plan(plan);
      status = CallLoad(request, reply);
    }
    RETURN_IF_ERROR(status);
    auto program = std::make_shared<ResidentProgram>(outbox_, reply.model(), network);
    program->estimate = Seconds(std::fmin(std::fmax(reply.estimated_seconds(), 0), 60));
    return program;
  }

  Readings readings() const override {
    const std::lock_guard lock(mutex_);
    return readings_;
  }

  void Fail(absl::Status why) override {
    if (!outbox_->Fail(std::move(why))) return;
    context_.TryCancel();
    stopping_.request_stop();
  }

  absl::Status AwaitFailure(Seconds timeout) override { return outbox_->AwaitFailure(timeout); }

 private:
  using Stream = grpc::ClientReaderWriter<v1::Order, v1::Event>;

  absl::Status CallLoad(const v1::LoadRequest& request, v1::LoadReply& reply) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kTimeToLoad);
    const std::stop_callback cancel(stopping_.get_token(), [&] { context.TryCancel(); });
    return FromGrpc(stub_.Load(&context, request, &reply));
  }

  void Run() {
    pthread_setname_np(pthread_self(), "card-receive");
    const std::unique_ptr<Stream> stream = stub_.Attach(&context_);
    std::jthread sender([&] { Send(*stream); });
    v1::Event event;
    while (stream->Read(&event)) {
      if (const absl::Status status = Handle(event); !status.ok()) Fail(status);
    }
    Fail(Explain(stream->Finish()));
    sender.join();
    worker_.process.reset();
    if (!described_) describe_.set_value({});
    outbox_->FailBatches();
  }

  void Send(Stream& stream) {
    pthread_setname_np(pthread_self(), "card-send");
    v1::Order order;
    const auto write = [&](const Outbox::Unsent& unsent) {
      order.Clear();
      for (const auto& [id, batch] : unsent.batches) {
        v1::Batch& message = *order.add_batches();
        message.set_id(id);
        message.set_model(batch->model);
        message.set_self_test(batch->self_test != nullptr);
        message.set_urgent(batch->self_test != nullptr || batch->jobs.front()->urgent);
        const auto add = [&, &shape = batch->shape](const Job* job) {
          WriteImage(*job, shape, worker_.shared_frames, *message.add_images());
        };
        batch->self_test != nullptr ? add(batch->self_test)
                                    : void(std::ranges::for_each(batch->jobs, add));
      }
      order.mutable_unload()->Add(unsent.unload.begin(), unsent.unload.end());
    };
    while (outbox_->Send(write) && stream.Write(order)) {
    }
  }

  absl::Status Handle(const v1::Event& event) {
    if (event.has_fault()) return absl::InternalError(event.fault());
    if (event.has_batch()) return outbox_->Answer(event.batch());
    if (event.has_description() && !described_) {
      const v1::Description& it = event.description();
      if (it.version() != YOLO_VERSION) {
        return Invalid("its yolo-card is version ", it.version(),
                       ", and this server " YOLO_VERSION ". Install the same on both.");
      }
      if (it.cores() < 1 || it.cores() > kMaxCores)
        return Invalid("it claims ", it.cores(), " cores");
      Note(it.readings());
      described_ = true;
      describe_.set_value(it);
    }
    if (event.has_readings()) Note(event.readings());
    return absl::OkStatus();
  }

  void Note(const v1::Readings& now) {
    const auto sane = [](bool has, double value) {
      return has && std::isfinite(value) ? std::optional(value) : std::nullopt;
    };
    const std::lock_guard lock(mutex_);
    readings_ = {sane(now.has_power_watts(), now.power_watts()),
                 sane(now.has_temperature_celsius(), now.temperature_celsius())};
  }

  absl::Status Explain(const grpc::Status& status) {
    if (worker_.process != nullptr && status.error_code() != grpc::CANCELLED) {
      const std::string fate = worker_.process->Fate(100ms);
      constexpr char kNoLibrary[] = "exited with status 127";
      return absl::InternalError("yolo-card " + (fate.empty() ? "stopped answering" : fate) +
                                 (fate == kNoLibrary ? ". Is XRT installed?" : ""));
    }
    if (status.error_code() != grpc::UNAVAILABLE)
      return absl::InternalError(status.ok() ? "yolo-card stopped" : status.error_message());
    return described_ ? absl::InternalError("the connection was lost: " + LastCause(status))
                      : absl::NotFoundError("cannot reach its yolo-card: " + LastCause(status));
  }

  Worker worker_;  // Only the receiver uses its process.
  v1::Card::Stub stub_;
  grpc::ClientContext context_;
  std::stop_source stopping_;
  const std::shared_ptr<Outbox> outbox_ = std::make_shared<Outbox>();

  bool described_ = false;  // The receiver's.
  std::promise<v1::Description> describe_;
  const std::shared_future<v1::Description> description_ = describe_.get_future();

  mutable std::mutex mutex_;
  Readings readings_;  // Guarded by mutex_.

  std::jthread receiver_;
};

}  // namespace

std::unique_ptr<Card> Card::Attach(Worker worker) {
  return std::make_unique<AttachedCard>(std::move(worker));
}

}  // namespace yolo::device::card
