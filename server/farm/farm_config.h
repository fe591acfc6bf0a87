#ifndef YOLO_SERVER_FARM_FARM_CONFIG_H_
#define YOLO_SERVER_FARM_FARM_CONFIG_H_

#include <filesystem>
#include <vector>

#include "system/address.h"
#include "system/tls.h"

namespace yolo::server {

enum class CardUse { kPrefer, kRequire, kOff };

struct FarmConfig {
  CardUse use = CardUse::kPrefer;
  std::filesystem::path xclbin;
  std::vector<Address> remote_cards;
  TlsFiles tls;
  int timeout_ms = 1000;
  int max_queue_delay_ms = 500;
  int audit_every = 100;
  int audit_budget_percent = 5;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_FARM_FARM_CONFIG_H_
