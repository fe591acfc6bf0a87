// The models that `yolo-model pull` knows, and where their publishers keep them.
#ifndef YOLO_TOOLS_MODEL_CATALOG_H_
#define YOLO_TOOLS_MODEL_CATALOG_H_

#include <string>
#include <vector>

namespace yolo::tools {

struct RemoteFile {
  std::string url;  // Its last part is the file's name.
  std::string sha256;
};

struct KnownModel {
  std::string name;
  std::string summary;  // With the licence.
  RemoteFile model;
  RemoteFile weights;
  RemoteFile labels;
};

std::vector<KnownModel> KnownModels();

// Photographs from COCO's training set, each under its owner's licence. They are fetched, never
// redistributed. The first suits a demonstration.
std::vector<RemoteFile> CalibrationPhotographs();

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_CATALOG_H_
