// What the command line settles, with its defaults.
#ifndef YOLO_SERVER_CONFIG_H_
#define YOLO_SERVER_CONFIG_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "image/prepare.h"
#include "server/farm/farm_config.h"
#include "server/scheduler/admission.h"
#include "system/address.h"

namespace yolo::server {

struct RequestLimits {
  // Enough for kDefaultMaxPixels of uncompressed RGBA.
  int64_t max_bytes = int64_t{512} << 20;
  int64_t max_pixels = image::kDefaultMaxPixels;
};

struct Config {
  std::filesystem::path models;
  Address listen{"127.0.0.1", 50051};
  Address metrics_listen{"127.0.0.1", 9464};
  int threads = 1;
  std::string isa = "auto";
  FarmConfig farm;
  RequestLimits request_limits;
  QueueSize queue_limit{.requests = 256, .bytes = int64_t{1} << 30};
  int drain_timeout_s = 20;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_CONFIG_H_
