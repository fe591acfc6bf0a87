#include "tools/model/board_figures.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "system/status.h"

namespace yolo::tools {

BoardFigures::BoardFigures(const model::Network& network, const core::Board& board, int batch,
                           int64_t cycles, const char* basis)
    : board_(board), batch_(batch), cycles_(cycles), basis_(basis) {
  for (const model::Layer& layer : network.layers) {
    if (layer.op != model::Op::kAttention) macs_ += batch * network.Macs(layer);
  }
}

nlohmann::ordered_json BoardFigures::ToJson() const {
  return {{"board", board_.name},
          {"basis", basis_},
          {"batch", batch_},
          {"cycles", cycles_},
          {"macs", macs_},
          {"macs_per_cycle", board_.core.macs_per_cycle()},
          {"dsps", board_.core.dsps()},
          {"mac_efficiency", efficiency()},
          {"assumed_mhz", board_.clock_mhz},
          {"ms", milliseconds()},
          {"gops", gops()},
          {"cores", board_.cores}};
}

std::string BoardFigures::Text() const {
  return absl::StrFormat(
      "Board:     %s, one core of %d, batch of %d\n"
      "Cycles:    %s (%s), %.1f%% of %s int8 MACs a cycle\n"
      "Time:      %.3g ms, %.0f GOP/s, at an assumed %d MHz\n",
      board_.name, board_.cores, batch_, WithCommas(cycles_), basis_, 100 * efficiency(),
      WithCommas(board_.core.macs_per_cycle()), milliseconds(), gops(), board_.clock_mhz);
}

}  // namespace yolo::tools
