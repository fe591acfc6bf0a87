// Between the Open Inference Protocol's messages and those of Detect and Classify.
#ifndef YOLO_SERVER_RPC_KSERVE_MESSAGES_H_
#define YOLO_SERVER_RPC_KSERVE_MESSAGES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "inference/inference.pb.h"
#include "server/models/model_store.h"
#include "server/rpc/payloads.h"
#include "yolo/v1/detector.pb.h"

namespace yolo::server::kserve {

// A name has only its current version, which is known as "1" and by its digest.
absl::StatusOr<std::shared_ptr<const ServedModel>> FindModel(const ModelStore& models,
                                                             const std::string& name,
                                                             const std::string& version);

void Describe(const ServedModel& model, inference::ModelMetadataResponse& metadata);

// All but the image, whose field is set and left empty.
absl::Status Translate(const inference::ModelInferRequest& from, v1::DetectRequest& to);
absl::Status Translate(const inference::ModelInferRequest& from, v1::ClassifyRequest& to);
absl::StatusOr<absl::Cord> ImageOf(const inference::ModelInferRequest& request,
                                   const Payloads& payloads);
// The names of those that it asks for, checked.
absl::StatusOr<std::vector<std::string>> WantedOutputs(const inference::ModelInferRequest& request,
                                                       const ServedModel& model);

// A classifier's classes are given as detections.
void Translate(const v1::DetectResponse& from, const std::vector<std::string>& outputs,
               inference::ModelInferResponse& to);

}  // namespace yolo::server::kserve

#endif  // YOLO_SERVER_RPC_KSERVE_MESSAGES_H_
