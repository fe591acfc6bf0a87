#ifndef YOLO_TESTS_MODEL_TENSOR_JSON_H_
#define YOLO_TESTS_MODEL_TENSOR_JSON_H_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/escaping.h"

namespace yolo::testing {

// As tests/e2e/float_import.py reads it. Base64 keeps every bit, and numbers that JSON lacks.
inline nlohmann::json TensorJson(const std::vector<int64_t>& dims,
                                 const std::vector<float>& values) {
  const absl::string_view bytes(reinterpret_cast<const char*>(values.data()),
                                values.size() * sizeof(float));
  return {{"dims", dims}, {"float32", absl::Base64Escape(bytes)}};
}

}  // namespace yolo::testing

#endif  // YOLO_TESTS_MODEL_TENSOR_JSON_H_
