#ifndef YOLO_CLIENT_FORMATS_SERVER_STATUS_H_
#define YOLO_CLIENT_FORMATS_SERVER_STATUS_H_

#include <string>

#include "yolo/v1/detector.pb.h"

namespace yolo::client {

std::string StatusText(const std::string& address, const v1::GetStatusResponse& status);

// Protocol Buffers' standard JSON, with the field names of detector.proto and no field left out.
std::string StatusJson(const v1::GetStatusResponse& status);

}  // namespace yolo::client

#endif  // YOLO_CLIENT_FORMATS_SERVER_STATUS_H_
