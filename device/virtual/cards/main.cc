// yolo-virtual-cards's command line. docs/virtual-cards.md describes it.
#include <CLI/CLI.hpp>
#include <cmath>

#include "device/virtual/cards/commands.h"
#include "device/virtual/cards/wire.h"
#include "system/program.h"

namespace yolo::device::cards {
namespace {

void AddRunFlags(CLI::App& app, RunOptions& options) {
  std::vector<std::string> boards;
  boards.reserve(core::kBoards.size());
  for (const core::Board& board : core::kBoards) boards.emplace_back(board.name);
  app.add_option("--count", options.count, "How many cards")
      ->check(CLI::Range(0, 64))
      ->capture_default_str();
  app.add_option("--board", options.boards,
                 "Their board; several, with commas, go to the cards in turn")
      ->type_name("")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(boards))
      ->required();
  AddChoiceFlag<Fidelity>(
      app, "--fidelity",
      {{"fast", Fidelity::kFast}, {"rtl", Fidelity::kRtl}, {"replay", Fidelity::kReplay}},
      options.fidelity,
      "fast (default) interprets the program; rtl clocks the core; replay is for benchmarks");
  app.add_option("--memory", options.bank_bytes, "The size of each bank, as in 64MiB")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(uint64_t{1} << 16, uint64_t{2} << 30).description(""));
  app.add_option("--folder", options.folder, "A new folder for the cards' files, to give to `set`")
      ->type_name("DIR");
  app.add_option("COMMAND", options.command, "What to run, after --")->required();
  app.footer("`yolo-virtual-cards set --help` tells how to inject faults and set sensors.");
}

void AddSetFlags(CLI::App& app, SetOptions& options) {
  app.add_option("--folder", options.folder, "As the cards were started with")
      ->type_name("DIR")
      ->envname(kFolderVariable)
      ->required();
  app.add_option("--card", options.cards, "Counted from 0; by default all")->delimiter(',');
  AddChoiceFlag(app, "--fault", FaultsByName(), options.fault, "Lasts until another is set");
  app.add_option("--watts", options.watts, "What the power sensor reads; nan removes it");
  app.add_option("--celsius", options.celsius, "What the thermometer reads; nan removes it");
}

int Main(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string_view("set")) {
    SetOptions options;
    CLI::App app("Changes virtual cards while they run.", "yolo-virtual-cards set");
    AddSetFlags(app, options);
    return RunProgram(app, argc - 1, argv + 1, [&] { return SetCards(options); });
  }
  RunOptions options;
  CLI::App app("Runs a command with simulated FPGA cards beneath the real XRT libraries.",
               "yolo-virtual-cards");
  AddRunFlags(app, options);
  return RunProgram(app, argc, argv, [&] { return RunWithCards(options); });
}

}  // namespace
}  // namespace yolo::device::cards

int main(int argc, char** argv) { return yolo::device::cards::Main(argc, argv); }
