#ifndef YOLO_TOOLS_MODEL_BOARD_FIGURES_H_
#define YOLO_TOOLS_MODEL_BOARD_FIGURES_H_

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "kernels/boards/boards.h"
#include "model/network.h"

namespace yolo::tools {

// What a count of cycles for one batch on one core comes to. The host's layers are not in it.
class BoardFigures {
 public:
  // `basis` is "simulated" or "estimated".
  BoardFigures(const model::Network& network, const core::Board& board, int batch, int64_t cycles,
               const char* basis);

  nlohmann::ordered_json ToJson() const;
  std::string Text() const;

 private:
  double milliseconds() const { return static_cast<double>(cycles_) / (1e3 * board_.clock_mhz); }
  double gops() const { return 2e-6 * static_cast<double>(macs_) / milliseconds(); }
  // Of the array's int8 peak, in every precision.
  double efficiency() const {
    return static_cast<double>(macs_) / static_cast<double>(cycles_ * board_.core.macs_per_cycle());
  }

  const core::Board& board_;
  int batch_;
  int64_t cycles_;
  const char* basis_;
  int64_t macs_ = 0;
};

}  // namespace yolo::tools

#endif  // YOLO_TOOLS_MODEL_BOARD_FIGURES_H_
