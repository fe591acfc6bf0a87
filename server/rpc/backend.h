#ifndef YOLO_SERVER_RPC_BACKEND_H_
#define YOLO_SERVER_RPC_BACKEND_H_

#include "server/config.h"
#include "server/farm/farm.h"
#include "server/metrics/metrics.h"
#include "server/models/model_store.h"
#include "server/scheduler/scheduler.h"
#include "server/security/credentials.h"

namespace yolo::server {

// What calls are answered from. All of it must outlive the RpcServer.
struct Backend {
  const ModelStore& models;
  Scheduler& scheduler;
  const Farm& farm;
  Metrics& metrics;
  std::pmr::memory_resource& frames;
  const Credentials& credentials;
  RequestLimits limits;
};

}  // namespace yolo::server

#endif  // YOLO_SERVER_RPC_BACKEND_H_
