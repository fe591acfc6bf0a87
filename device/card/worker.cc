#include "device/card/worker.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <sys/socket.h>

#include "device/card/protocol.h"
#include "system/status.h"

namespace yolo::device::card {
namespace {

grpc::ChannelArguments Arguments() {
  grpc::ChannelArguments arguments;
  SetChannelArguments([&](const char* name, int value) { arguments.SetInt(name, value); });
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // Each attempt starts afresh: the farm has a backoff of its own.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kPingPeriodMs);  // The time to connect in.
  return arguments;
}

}  // namespace

absl::StatusOr<Worker> SpawnWorker(const std::string& pci_address,
                                   const std::filesystem::path& xclbin, SharedFrames& frames) {
  ASSIGN_OR_RETURN(const SharedMemory* memory, frames.Share());
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make a socket");
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  ASSIGN_OR_RETURN(auto process, ChildProcess::Start({ProgramFolder() / "yolo-card", "--spawned",
                                                      "--device", pci_address, "--xclbin", xclbin},
                                                     {theirs.get(), memory->fd()}));
  return Worker{grpc::CreateCustomInsecureChannelFromFd(pci_address, ours.Release(), Arguments()),
                std::move(process), memory->bytes()};
}

absl::StatusOr<Worker> DialWorker(const Address& address, const TlsFiles& files) {
  ASSIGN_OR_RETURN(const Tls tls, ReadTls(files));
  const auto credentials = tls.certificate.empty()
                               ? grpc::InsecureChannelCredentials()
                               : grpc::SslCredentials({tls.authority, tls.key, tls.certificate});
  return Worker{
      grpc::CreateCustomChannel("dns:///" + address.ToString(), credentials, Arguments())};
}

}  // namespace yolo::device::card
