// What the command line settles, with its defaults.
#ifndef YOLO_SERVER_CONFIG_H_
#define YOLO_SERVER_CONFIG_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "image/prepare.h"
#include "server/farm/farm_config.h"
#include "server/scheduler/admission.h"
#include "server/security/credentials.h"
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
  SecurityConfig security;
  RequestLimits request_limits;
  QueueSize queue_limit{.requests = 256, .bytes = int64_t{1} << 30};
  int connection_age_s = 0;             // No limit.
  std::optional<int> shutdown_delay_s;  // By default, it depends on `listen`.
  int drain_timeout_s = 20;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_CONFIG_H_
