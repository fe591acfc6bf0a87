#include "model/file/model_file.h"

#include <array>
#include <cerrno>
#include <fstream>

#include "model/file/messages.h"
#include "system/files.h"
#include "system/sha256.h"
#include "system/status.h"

namespace yolo::model {
namespace {

// The high bit and the line endings show a file that was sent as text.
constexpr std::array<char, 8> kMagic = {'\x89', 'Y', 'O', 'L', 'O', '\r', '\n', '\n'};
constexpr uint64_t kFormatVersion = 1;

struct Section {
  uint64_t bytes = 0;
  std::array<char, 64> sha256{};

  static Section Of(const std::string& content) {
    Section section{content.size()};
    Sha256(content).copy(section.sha256.data(), section.sha256.size());
    return section;
  }
  std::string digest() const { return {sha256.begin(), sha256.end()}; }
};

struct Header {
  std::array<char, 8> magic{};
  uint64_t version = 0;
  Section plan;
  Section graph;
};
static_assert(sizeof(Header) == 160);

absl::Status Damaged(const std::string& evidence) {
  return absl::DataLossError(
      absl::StrCat("the file is damaged: ", evidence, ". Copy or build it again."));
}

absl::StatusOr<Header> ReadHeader(std::istream& file, uint64_t size) {
  Header header;
  file.read(reinterpret_cast<char*>(&header), sizeof(header));
  if (header.magic != kMagic) return Invalid("not a .yolo file. `yolo-model build` makes one.");
  if (!file) return Damaged("it ends within its header");
  if (header.version != kFormatVersion) {
    return absl::UnimplementedError(absl::StrCat(
        "format version ", header.version, ", but version " YOLO_VERSION " reads only format ",
        kFormatVersion, ". Upgrade, unless the file is damaged."));
  }
  const uint64_t expected = sizeof(Header) + header.plan.bytes + header.graph.bytes;
  if (size != expected || header.plan.bytes > size || header.graph.bytes > size) {
    return Damaged(
        absl::StrCat(WithCommas(size), " bytes, but its header says ", WithCommas(expected)));
  }
  return header;
}

absl::StatusOr<std::string> ReadSection(std::istream& file, const Section& section) {
  std::string bytes(section.bytes, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (Sha256(bytes) != section.digest()) return Damaged("a checksum does not match");
  return bytes;
}

// Without `graph`, the float weights are only checked.
absl::Status Read(const std::filesystem::path& path, StoredPlan& stored, Graph* graph) {
  // The size is that of the open file, since a new one may take its name at any moment.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open it");
  const uint64_t size = file.tellg();
  ASSIGN_OR_RETURN(const Header header, ReadHeader(file.seekg(0), size));
  ASSIGN_OR_RETURN(stored.bytes, ReadSection(file, header.plan));
  ASSIGN_OR_RETURN(stored.plan, ParsePlan(stored.bytes));
  stored.digest = header.plan.digest();
  if (graph == nullptr) {
    return Sha256(file) == header.graph.digest() ? absl::OkStatus()
                                                 : Damaged("a checksum does not match");
  }
  ASSIGN_OR_RETURN(const std::string bytes, ReadSection(file, header.graph));
  ASSIGN_OR_RETURN(*graph, ParseGraph(bytes, stored.plan.network));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> WriteModelFile(const std::filesystem::path& path, const Plan& plan,
                                           const Graph& graph) {
  const std::string plan_bytes = Serialize(plan);
  const std::string graph_bytes = Serialize(graph);
  const Header header{kMagic, kFormatVersion, Section::Of(plan_bytes), Section::Of(graph_bytes)};
  RETURN_IF_ERROR(WriteFileAtomically(
      path, {{reinterpret_cast<const char*>(&header), sizeof(header)}, plan_bytes, graph_bytes}));
  return header.plan.digest();
}

absl::StatusOr<StoredPlan> ReadPlan(const std::filesystem::path& path) {
  StoredPlan stored;
  RETURN_IF_ERROR(About(path.string(), Read(path, stored, nullptr)));
  return stored;
}

absl::StatusOr<Graph> ReadGraph(const std::filesystem::path& path) {
  StoredPlan stored;
  Graph graph;
  RETURN_IF_ERROR(About(path.string(), Read(path, stored, &graph)));
  return graph;
}

}  // namespace yolo::model
