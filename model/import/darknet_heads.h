// What Darknet's [yolo], [region] and [softmax] sections mean. Problems go to the section.
#ifndef YOLO_MODEL_IMPORT_DARKNET_HEADS_H_
#define YOLO_MODEL_IMPORT_DARKNET_HEADS_H_

#include <string>
#include <vector>

#include "model/import/cfg_section.h"
#include "model/network.h"

namespace yolo::model {

struct DarknetHead {
  hls::HeadKind kind = hls::HeadKind::kClassifier;
  int classes = 0;
  std::vector<double> anchor_sides;  // Width, then height, of each that is used.
  bool anchors_in_cells = false;
  double xy_scale = 1;
};

// Settings that the service replaces with its own are added to `notes`.
DarknetHead ReadHeadKeys(CfgSection& section, std::vector<std::string>& notes);

// Makes `layer` an output of the network's head.
void AttachHead(const DarknetHead& head, int layer, CfgSection& section, Network& network);

}  // namespace yolo::model

#endif  // YOLO_MODEL_IMPORT_DARKNET_HEADS_H_
