#include "device/xrt/serve.h"

#include <grpcpp/impl/codegen/service_type.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "device/card/protocol.h"
#include "system/child_process.h"
#include "system/log.h"
#include "system/shared_memory.h"
#include "system/status.h"

namespace yolo::device::worker {
namespace {

constexpr std::chrono::seconds kPauseAfterCrash(1);

void Configure(grpc::ServerBuilder& builder, grpc::Service& service) {
  card::SetChannelArguments(
      [&](const char* name, int value) { builder.AddChannelArgument(name, value); });
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.RegisterService(&service);
}

absl::Status Listen(const CardChoice& card, const Address& address, const Tls& tls) {
  grpc::SslServerCredentialsOptions mutual(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  mutual.pem_root_certs = tls.authority;
  mutual.pem_key_cert_pairs = {{tls.key, tls.certificate}};

  const std::unique_ptr<grpc::Service> service = MakeCardService(card, {});
  grpc::ServerBuilder builder;
  Configure(builder, *service);
  builder.AddListeningPort(address.ToString(), tls.certificate.empty()
                                                   ? grpc::InsecureServerCredentials()
                                                   : grpc::SslServerCredentials(mutual));
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return Invalid("cannot listen on ", address.ToString());
  Log("waiting for a server on ", address.ToString());
  server->Wait();
  return absl::OkStatus();
}

}  // namespace

absl::Status ServeParent(const CardChoice& card) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ASSIGN_OR_RETURN(const auto frames, SharedMemory::MapForReading(Descriptor(card::kWorkerFrames)));
  const std::unique_ptr<grpc::Service> service = MakeCardService(card, frames->bytes());
  grpc::ServerBuilder builder;
  Configure(builder, *service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  grpc::AddInsecureChannelFromFd(server.get(), card::kWorkerSocket);
  server->Wait();
  return absl::OkStatus();
}

absl::Status ServeNetwork(const CardChoice& card, const Address& address, const TlsFiles& files) {
  ASSIGN_OR_RETURN(const Address resolved, ResolveForListening(address));
  if (!resolved.loopback() && files.certificate.empty()) {
    return Invalid("will not listen on ", address.ToString(),
                   " without mutual TLS. Pass --tls-cert, --tls-key and --tls-ca.");
  }
  ASSIGN_OR_RETURN(Tls tls, ReadTls(files));
  // This process never starts a thread or touches the card, so it can fork, and no reset strikes
  // it.
  for (;;) {
    const pid_t child = fork();
    if (child < 0) return absl::ErrnoToStatus(errno, "cannot start a process");
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      return Listen(card, resolved, tls);
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (!WIFEXITED(status) || WEXITSTATUS(status) != kDetached) {
      Log("starting again, as the card's process ", DescribeEnd(status));
      std::this_thread::sleep_for(kPauseAfterCrash);
    }
    const absl::StatusOr<Tls> renewed = ReadTls(files);
    renewed.ok() ? void(tls = *renewed)
                 : Log("keeping the old certificates: ", renewed.status().message());
  }
}

}  // namespace yolo::device::worker
