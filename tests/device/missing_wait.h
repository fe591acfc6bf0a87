#ifndef YOLO_TESTS_DEVICE_MISSING_WAIT_H_
#define YOLO_TESTS_DEVICE_MISSING_WAIT_H_

#include <string>

#include "device/compiler/program.h"

namespace yolo::testing {

// Follows who writes and reads every word of the buffers and the tensors. Describes the first
// instruction that could overtake one that it depends on, if there is any.
std::string MissingWait(const device::compiler::Program& program);

}  // namespace yolo::testing

#endif  // YOLO_TESTS_DEVICE_MISSING_WAIT_H_
