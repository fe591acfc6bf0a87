#include "device/virtual/cards/card.h"

#include <bit>
#include <csignal>
#include <cstring>

#include "system/status.h"

namespace yolo::device::cards {
namespace {

// XRT maps a compute unit's registers from the start of the file, where the Status is too.
constexpr uint64_t kFirstBankOffset = 1 << 20;
constexpr uint64_t kHostBytes = uint64_t{4} << 30;
// What a buffer holds on the card before it is first written.
constexpr uint8_t kNoise = 0xA5;

}  // namespace

absl::Status Card::Start(const std::filesystem::path& folder, int index, const Floorplan& floorplan,
                         Fidelity fidelity) try {
  uint64_t size = kFirstBankOffset + kHostBytes;
  for (const Floorplan::Bank& bank : floorplan.banks) size += bank.bytes;
  ASSIGN_OR_RETURN(auto memory, SharedMemory::Create("yolo-virtual-card", size));
  const std::string own = CardFolder(folder, index);
  std::filesystem::create_directory(own);
  std::filesystem::create_symlink(absl::StrCat("/proc/", getpid(), "/fd/", memory->fd()),
                                  own + "/memory");
  const int listener = OpenSocket(own, bind);
  if (listener < 0 || listen(listener, SOMAXCONN) != 0)
    return absl::ErrnoToStatus(errno, "cannot listen in " + own);

  std::thread([listener, card = new Card(folder, index, floorplan, fidelity, std::move(memory))] {
    for (int socket = 0; (socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      std::thread(&Card::Serve, card, Descriptor(socket)).detach();
    }
  }).detach();
  return absl::OkStatus();
} catch (const std::filesystem::filesystem_error& error) {
  return Invalid(error.what());
}

Card::Card(const std::filesystem::path& folder, int index, Floorplan floorplan, Fidelity fidelity,
           std::unique_ptr<SharedMemory> memory)
    : floorplan_(std::move(floorplan)),
      memory_(std::move(memory)),
      sysfs_(folder, index, floorplan_) {
  std::span<uint8_t> rest = memory_->bytes().subspan(kFirstBankOffset);
  for (const auto& [address, bytes] : floorplan_.banks) {
    banks_.emplace_back(address, rest.first(bytes));
    rest = rest.subspan(bytes);
  }
  banks_.emplace_back(0, rest);
  for (const Floorplan::Unit& unit : floorplan_.units) {
    units_.emplace_back(
        [this, &unit, fidelity] {
          return unit.is_head ? MakeHeadKernel() : MakeCoreKernel(floorplan_.board, fidelity);
        },
        unit.is_head, [this] { Reset(); });
  }
}

void Card::Serve(Descriptor socket) {
  const int id = socket.get();
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(id, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  for (Request request{}; Receive(id, request);) {
    const std::lock_guard lock(mutex_);
    holders_[id].process = peer.pid;
    request.call == Call::kExecute ? Execute(id, request.a)
                                   : void(Send(id, Answer(holders_[id], request)));
  }
  // The driver aborts what a process leaves behind.
  const std::lock_guard lock(mutex_);
  for (ComputeUnit& unit : units_) needs_reset_ |= unit.Abandon(id) && fault_ == Fault::kStuckAbort;
  holders_.erase(id);
  ShowErrors();
}

void Card::Reset() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, holder] : holders_) {
    if (!holder.claims.empty() && holder.process > 0) kill(holder.process, SIGBUS);
  }
}

Reply Card::Answer(Holder& holder, const Request& request) try {
  switch (request.call) {
    case Call::kLoad:
      return {Load(request)};
    case Call::kAllocate:
      return Allocate(holder, request);
    case Call::kFree:
      return {holder.buffers.erase(request.a) > 0 ? 0 : ENOENT};
    case Call::kClaim:
      return {Claim(holder, request.a, request.b != 0)};
    case Call::kRelease:
      return {holder.claims.erase(request.a) > 0 ? 0 : EINVAL};
    case Call::kSetFault:
      SetFault(static_cast<Fault>(request.a));
      return {};
    case Call::kSetWatts:
      sysfs_.SetWatts(std::bit_cast<double>(request.a));
      return {};
    case Call::kSetCelsius:
      sysfs_.SetCelsius(std::bit_cast<double>(request.a));
      return {};
    default:
      return {ENOTTY};
  }
} catch (const std::filesystem::filesystem_error& error) {
  return {error.code().value()};
}

int Card::Load(const Request& request) {
  if (const int error = status().execute_error) return error;
  if (fault_ == Fault::kWrongShell || floorplan_.uuid != std::array{request.a, request.b})
    return EOPNOTSUPP;
  if (fault_ == Fault::kInUse) return EBUSY;
  if (!std::exchange(loaded_, true)) sysfs_.ShowXclbin();
  return 0;
}

int Card::Claim(Holder& holder, uint64_t unit, bool exclusive) {
  if (!loaded_) return EINVAL;
  for (const auto& [id, other] : holders_) {
    const auto theirs = other.claims.find(unit);
    if (&other != &holder && theirs != other.claims.end() && (exclusive || theirs->second))
      return EBUSY;
  }
  holder.claims[unit] = exclusive;
  return 0;
}

Reply Card::Allocate(Holder& holder, const Request& request) {
  const auto offset = [this](const Block& block) -> uint64_t {
    return block.bytes.data() - memory_->bytes().data();
  };
  Holder::Buffer buffer;
  Reply reply;
  if (request.b != kNoBank) {
    if (request.b >= floorplan_.banks.size()) return {EINVAL};
    if (fault_ != Fault::kFullBank) buffer.card = banks_[request.b].Allocate(request.a, kNoise);
    if (buffer.card == nullptr) return {ENOMEM};
    reply.address = buffer.card->address;
    reply.card_offset = offset(*buffer.card);
  }
  if (request.c != 0) {
    buffer.host = banks_.back().Allocate(request.a, 0);
    if (buffer.host == nullptr) return {ENOMEM};
    reply.host_offset = offset(*buffer.host);
  }
  reply.handle = ++holder.last_handle;
  holder.buffers[reply.handle] = std::move(buffer);
  return reply;
}

void Card::Execute(int id, uint64_t handle) {
  // It may read what earlier commands wrote on other threads, and only its process has waited for
  // those.
  std::ignore = status().completions.load();
  const Holder& holder = holders_[id];
  const auto buffer = holder.buffers.find(handle);
  if (buffer == holder.buffers.end() || buffer->second.host == nullptr) return;
  auto* const packet = reinterpret_cast<ert_start_kernel_cmd*>(buffer->second.host->bytes.data());
  ComputeUnit::Command command{
      .holder = id, .end = [this, packet, keep = buffer->second.host](ert_cmd_state state) {
        constexpr uint32_t kStateBits = 0xF;
        std::atomic_ref header(packet->header);
        header = (header & ~kStateBits) | state;
        status().Announce();
      }};
  if (packet->opcode == ERT_CONFIGURE) return command.end(ERT_CMD_STATE_COMPLETED);
  const auto index = static_cast<size_t>(std::countr_zero(packet->cu_mask));
  if (packet->opcode != ERT_START_CU || index >= units_.size() || !holder.claims.contains(index)) {
    return command.end(ERT_CMD_STATE_ERROR);
  }
  // After the masks comes an image of the unit's registers.
  const uint8_t* registers =
      buffer->second.host->bytes.data() + sizeof(uint32_t) * (2 + packet->extra_cu_masks);
  const Floorplan::Unit& unit = floorplan_.units[index];
  for (const core::Argument& declared : unit.arguments()) {
    Argument& argument = command.arguments.emplace_back();
    std::memcpy(&argument.value, registers + declared.offset, declared.bytes());
    if (declared.port == core::Argument::kScalar) continue;
    // A unit reaches only its own bank.
    argument.block = banks_[unit.bank].At(argument.value);
    if (argument.block == nullptr) return command.end(ERT_CMD_STATE_ERROR);
  }
  units_[index].Push(std::move(command));
}

void Card::SetFault(Fault fault) {
  fault_ = fault;
  needs_reset_ &= fault == Fault::kStuckAbort;
  sysfs_.SetPresence(fault != Fault::kVanish, fault != Fault::kVanish && fault != Fault::kNoDriver);
  ShowErrors();
  for (ComputeUnit& unit : units_)
    unit.SetFault(fault == Fault::kHangOneCore && &unit == &units_.front() ? Fault::kHang : fault);
}

void Card::ShowErrors() {
  const bool gone = fault_ == Fault::kVanish || fault_ == Fault::kNoDriver;
  status().sync_error = gone ? ENODEV : fault_ == Fault::kDmaError ? EIO : 0;
  status().execute_error = gone ? ENODEV : needs_reset_ ? EDEADLK : 0;
}

}  // namespace yolo::device::cards
