#include "model/import/onnx/read_tensor.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>

#include "absl/strings/numbers.h"
#include "model/import/text_lines.h"
#include "system/status.h"

namespace yolo::model::onnx {
namespace {

namespace fs = std::filesystem;
using ::onnx::TensorProto;

struct Half {
  explicit operator float() const {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                            : exponent == 0 ? std::ldexp(fraction, -24)
                                            : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
  }
  uint16_t bits;
};

bool IsWithin(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// Links are followed before the check. A download cache may link both files into another folder.
fs::path ExternalPath(const std::string& location, const fs::path& model_path) {
  const fs::path folder = fs::canonical(fs::absolute(model_path).parent_path());
  const fs::path relative = fs::path(location).lexically_normal();
  const bool plain = relative.is_relative() && !relative.empty() && *relative.begin() != ".." &&
                     location.find('\0') == std::string::npos;
  std::error_code error;
  fs::path file = plain ? fs::weakly_canonical(folder / relative, error) : fs::path();
  Require(IsWithin(file, folder) || IsWithin(file, fs::canonical(model_path).parent_path()),
          "its data file ", Quoted(location), " lies outside the model's folder");
  Require(fs::is_regular_file(file, error), "its data file ", Quoted(location),
          " is missing. Keep it beside the model.");
  return file;
}

std::string ReadExternal(const TensorProto& tensor, uint64_t bytes, const fs::path& model_path) {
  std::map<std::string, std::string> about = {{"offset", "0"}, {"length", absl::StrCat(bytes)}};
  for (const auto& entry : tensor.external_data()) about[entry.key()] = entry.value();
  const fs::path path = ExternalPath(about["location"], model_path);
  uint64_t offset = 0;
  Require(absl::SimpleAtoi(about["offset"], &offset) && about["length"] == absl::StrCat(bytes),
          "its place in ", Quoted(about["location"]), " does not fit its shape");
  const uint64_t size = fs::file_size(path);
  Require(offset <= size && bytes <= size - offset, Quoted(about["location"]), " has only ",
          WithCommas(size), " bytes. The download may be incomplete.");
  std::string data(bytes, '\0');
  std::ifstream file(path, std::ios::binary);
  Require(file.seekg(offset).read(data.data(), bytes).good(), "cannot read ",
          Quoted(about["location"]));
  return data;
}

// Element: how a value is laid out in raw data. `listed`: the field that holds them otherwise.
template <typename Element, typename Listed>
Numbers Decode(const TensorProto& tensor, const Listed& listed, const fs::path& model_path) {
  const Dims dims(tensor.dims().begin(), tensor.dims().end());
  const uint64_t count = Count(dims);
  const bool external = tensor.data_location() == TensorProto::EXTERNAL;
  const std::string read =
      external ? ReadExternal(tensor, count * sizeof(Element), model_path) : "";
  const std::string& raw = external ? read : tensor.raw_data();
  Require(raw.empty() ? static_cast<uint64_t>(listed.size()) == count
                      : raw.size() == count * sizeof(Element),
          "its data does not fit its shape of ", Text(dims));

  Numbers numbers(dims, TypeOf(tensor.data_type()));
  for (int i = 0; i < numbers.size(); ++i) {
    Element element;
    if (!raw.empty()) {
      std::memcpy(&element, &raw[i * sizeof(Element)], sizeof(Element));
    } else if constexpr (std::is_same_v<Element, Half>) {
      element.bits = static_cast<uint16_t>(listed[i]);
    } else {
      element = static_cast<Element>(listed[i]);
    }
    numbers.values[i] = static_cast<float>(element);
  }
  return numbers;
}

}  // namespace

Type TypeOf(int onnx_type) {
  switch (onnx_type) {
    case TensorProto::FLOAT:
    case TensorProto::FLOAT16:
    case TensorProto::DOUBLE:
      return Type::kReal;
    case TensorProto::UINT8:
      return Type::kUint8;
    case TensorProto::INT8:
      return Type::kInt8;
    case TensorProto::INT32:
    case TensorProto::INT64:
      return Type::kInteger;
    case TensorProto::BOOL:
      return Type::kBool;
    default:
      throw Refusal("element type ",
                    TensorProto::DataType_IsValid(onnx_type) ? TensorProto::DataType_Name(onnx_type)
                                                             : absl::StrCat(onnx_type),
                    " is not supported. Export in float32 or float16.");
  }
}

Numbers ReadTensor(const TensorProto& tensor, const fs::path& model_path) {
  static_assert(std::endian::native == std::endian::little);
  const Type type = TypeOf(tensor.data_type());
  switch (tensor.data_type()) {
    case TensorProto::FLOAT:
      return Decode<float>(tensor, tensor.float_data(), model_path);
    case TensorProto::FLOAT16:
      return Decode<Half>(tensor, tensor.int32_data(), model_path);
    case TensorProto::DOUBLE:
      return Decode<double>(tensor, tensor.double_data(), model_path);
    case TensorProto::INT32:
      return Decode<int32_t>(tensor, tensor.int32_data(), model_path);
    case TensorProto::INT64:
      return Decode<int64_t>(tensor, tensor.int64_data(), model_path);
    default:
      return type == Type::kInt8 ? Decode<int8_t>(tensor, tensor.int32_data(), model_path)
                                 : Decode<uint8_t>(tensor, tensor.int32_data(), model_path);
  }
}

}  // namespace yolo::model::onnx
