#include "client/cli/load.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>

#include "proto/grpc_status.h"
#include "system/clock.h"

namespace yolo::client {
namespace {

struct Call {
  Clock::time_point due;
  grpc::ClientContext context;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

// gRPC takes its times in no other clock.
std::chrono::system_clock::time_point OnWall(Clock::time_point time) {
  return std::chrono::system_clock::now() + (time - Clock::now());
}

template <typename Reply>
void NoteDevice(grpc::ByteBuffer& wire, LoadResult& result) {
  Reply reply;
  grpc::SerializationTraits<Reply>::Deserialize(&wire, &reply);
  ++result.by_device[reply.device()];
  result.simulated |= reply.simulated();
}

}  // namespace

LoadResult RunLoad(const Client& client, const Load& load) {
  std::vector<grpc::ByteBuffer> requests;
  for (const std::string& request : load.requests) {
    const grpc::Slice slice(request);
    requests.emplace_back(&slice, 1);
  }
  const std::string method =
      load.classify ? "/yolo.v1.Detector/Classify" : "/yolo.v1.Detector/Detect";
  grpc::GenericStub stub(client.channel());
  grpc::CompletionQueue queue;
  const Clock::time_point start = Clock::now();
  const Clock::time_point first = After(start, load.warm_up);
  const Clock::time_point last = After(first, load.duration);

  LoadResult result;
  int64_t sent = 0;
  for (int64_t open = 0;;) {
    const Clock::time_point now = Clock::now();
    Clock::time_point due = load.per_second > 0 ? After(start, Seconds(sent / load.per_second))
                            : open < load.jobs  ? now
                                                : last;
    if (now >= last || !result.fault.ok()) {
      if (open == 0) break;
      due = now + load.deadline;
    } else if (due <= now) {
      auto* const call = new Call{due};
      client.Authorize(call->context);
      call->context.set_deadline(OnWall(due + load.deadline));
      const auto reader =
          stub.PrepareUnaryCall(&call->context, method, requests[sent++ % requests.size()], &queue);
      reader->StartCall();
      reader->Finish(&call->reply, &call->status, call);
      ++open;
      if (load.per_second == 0) continue;
    }
    void* tag = nullptr;
    bool ok = false;
    if (queue.AsyncNext(&tag, &ok, OnWall(now < last ? std::min(due, last) : due)) !=
        grpc::CompletionQueue::GOT_EVENT)
      continue;

    --open;
    const std::unique_ptr<Call> call(static_cast<Call*>(tag));
    const absl::Status status = FromGrpc(call->status);
    if (!absl::IsResourceExhausted(status) && !absl::IsDeadlineExceeded(status))
      result.fault.Update(status);
    const Clock::time_point ended = Clock::now();
    if (status.ok() && ended >= first && ended < last) {
      ++result.images;
      load.classify ? NoteDevice<v1::ClassifyResponse>(call->reply, result)
                    : NoteDevice<v1::DetectResponse>(call->reply, result);
    }
    if (call->due < first) continue;
    status.ok() ? result.latencies_ms.push_back(1e3 * Seconds(ended - call->due).count())
                : void(++result.failures[status.code()]);
  }
  std::ranges::sort(result.latencies_ms);
  return result;
}

}  // namespace yolo::client
