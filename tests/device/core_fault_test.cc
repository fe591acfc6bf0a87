// How runs end when the program, the arguments or the bus are at fault.
#include <random>
#include <set>

#include "device/virtual/rtl/rtl_core.h"
#include "tests/device/card_check.h"

namespace yolo::device {
namespace {

using core::Outcome;

class CoreFaultTest : public ::testing::Test {
 protected:
  Outcome RunOn(VirtualCore& core, LoadedProgram& loaded) {
    const auto run = core.Run(arguments_);
    EXPECT_OK(run);
    if (!run.ok()) return Outcome::kRunning;
    EXPECT_EQ(loaded.Report(0).outcome, static_cast<int>(run->outcome));
    EXPECT_EQ(loaded.Report(0).identity, board_.core.identity());
    return run->outcome;
  }

  void ExpectBoth(Outcome outcome) {
    const auto interpreter = MakeInterpreter(board_.core);
    LoadedProgram interpreted(plan_, program_, *interpreter);
    EXPECT_EQ(RunOn(*interpreter, interpreted), outcome);
    EXPECT_EQ(RunOn(core_, loaded_), outcome);
  }

  // Changes the last instruction with this opcode.
  template <typename Instruction, typename Change>
  void Spoil(core::Opcode opcode, const Change& change) {
    program_.code = sound_code_;
    uint8_t* bytes = program_.code.data() + program_.code.size();
    do {
      bytes -= core::kInstructionBytes;
    } while (core::Decode<core::Begin>(bytes).opcode != opcode);
    auto instruction = core::Decode<Instruction>(bytes);
    change(instruction);
    Encode(instruction, bytes);
  }

  // Whatever went before, the core must be as good as new.
  void TearDown() override {
    core_.bus().faults = {};
    EXPECT_TRUE(testing::ExpectSameAsReference(plan_, board_, core_, 1, 1));
  }

  const core::Board& board_ = core::kBoards[0];
  const model::Plan plan_ = testing::RandomPlan(5, Precision::kInt8,
                                                {.longest_side = 12,
                                                 .most_channels = 24,
                                                 .layers = 3,
                                                 .family = testing::Family::kThreeByThree});
  compiler::Program program_ = compiler::Compile(plan_, board_).value();
  const std::vector<uint8_t> sound_code_ = program_.code;
  RtlCore core_{board_};
  LoadedProgram loaded_{plan_, program_, core_};
  CoreArguments arguments_ = loaded_.Arguments(program_.segments[0]);
};

TEST_F(CoreFaultTest, RegistersFollowVitissProtocol) {
  EXPECT_EQ(core_.Read(core::kIdentityRegister), board_.core.identity());
  EXPECT_EQ(core_.Read(core::kControlRegister), core::kIdleBit);
  core_.Start(arguments_);
  EXPECT_EQ(core_.Read(core::kControlRegister), core::kStartBit);
  const int count = core::kArguments[core::kInstructionsArgument].offset;
  core_.Write(count, 1);
  EXPECT_EQ(core_.Read(count), program_.segments[0].instructions);
  while (core_.Read(core::kInterruptStatusRegister) == 0) core_.Tick();
  EXPECT_EQ(core_.Read(core::kControlRegister), core::kDoneBit | core::kReadyBit | core::kIdleBit);
  EXPECT_EQ(core_.Read(core::kControlRegister), core::kIdleBit);
  core_.Write(core::kInterruptStatusRegister, 1);
  EXPECT_EQ(core_.Read(core::kInterruptStatusRegister), 0);
  EXPECT_EQ(core_.Read(0xFFC), 0);
}

TEST_F(CoreFaultTest, RefusesAProgramForAnotherCore) {
  Spoil<core::Begin>(core::kBegin, [](auto& it) { it.identity = core::kMediumCore.identity(); });
  ExpectBoth(Outcome::kWrongCore);
}

TEST_F(CoreFaultTest, StopsAtABadInstruction) {
  for (const int opcode : {0, 1, 5, 7}) {
    Spoil<core::Gather>(core::kGather, [&](auto& it) { it.opcode = opcode; });
    ExpectBoth(Outcome::kBadInstruction);
  }
  for (const auto field : {&core::Compute::inputs, &core::Compute::taps, &core::Compute::pixels,
                           &core::Compute::words}) {
    Spoil<core::Compute>(core::kCompute, [&](auto& it) { it.*field = 0; });
    ExpectBoth(Outcome::kBadInstruction);
  }
  Spoil<core::Fill>(core::kFill, [](auto& it) { it.target = 6; });
  ExpectBoth(Outcome::kBadInstruction);
  program_.code = sound_code_;
  arguments_[core::kFirstInstructionArgument] = 1;
  --arguments_[core::kInstructionsArgument];
  ExpectBoth(Outcome::kBadInstruction);
}

TEST_F(CoreFaultTest, RefusesAMisalignedBuffer) {
  arguments_[core::kTensorsArgument] += 64;
  ExpectBoth(Outcome::kBadArgument);
}

TEST_F(CoreFaultTest, WritesNoReportToAMisalignedBuffer) {
  arguments_[core::kReportsArgument] += 64;
  EXPECT_EQ(core_.Run(arguments_).value().outcome, Outcome::kBadArgument);
  EXPECT_EQ(loaded_.Report(0).identity, 0);
  EXPECT_EQ(loaded_.Report(2).identity, 0);
}

TEST_F(CoreFaultTest, WritesNothingPastTheTensors) {
  arguments_[core::kTensorWordsArgument] = program_.layout.planes[1].address;
  core_.memory().on_store = [](uint64_t, int64_t) { ADD_FAILURE(); };
  ExpectBoth(Outcome::kOutOfRange);
  core_.memory().on_store = [](uint64_t, int64_t) {};
}

TEST_F(CoreFaultTest, ReportsAReadOfUnmappedMemory) {
  Spoil<core::Fill>(core::kFill, [](auto& it) { it.address = 1 << 27; });
  ExpectBoth(Outcome::kBusError);
}

TEST_F(CoreFaultTest, ReportsAnErrorOnAnyBurst) {
  int burst = 0;
  for (; !HasFailure(); ++burst) {
    core_.bus().faults = {.stall_chance = burst % 2 * 0.1, .failing_burst = burst};
    const auto run = core_.Run(arguments_);
    ASSERT_OK(run);
    if (core_.bus().faults.failing_burst >= 0) break;
    EXPECT_EQ(run->outcome, Outcome::kBusError) << burst;
  }
  EXPECT_GT(burst, 50);
}

TEST_F(CoreFaultTest, GivesUpOnAWaitThatCannotEnd) {
  Spoil<core::Compute>(core::kCompute, [](auto& it) { it.wait_filled += 1000; });
  EXPECT_EQ(RunOn(core_, loaded_), Outcome::kStalled);
}

TEST_F(CoreFaultTest, GivesUpOnASilentBus) {
  core_.Start(arguments_);
  for (int i = 0; i < 200; ++i) core_.Tick();
  core_.bus().faults.silent = true;
  EXPECT_EQ(core_.Finish().value().outcome, Outcome::kBusSilent);
  // The answers that it gave up on arrive during the next run.
  core_.Start(arguments_);
  core_.bus().faults.silent = false;
  EXPECT_EQ(core_.Finish().value().outcome, Outcome::kDone);
}

TEST_F(CoreFaultTest, CanBeResetAtAnyMoment) {
  const int64_t cycles = core_.Run(arguments_).value().cycles;
  core_.bus().faults.stall_chance = 0.05;
  for (int64_t moment = 0; moment < cycles + 400; moment += 1 + moment / 20) {
    core_.Start(arguments_);
    for (int64_t i = 0; i < moment; ++i) core_.Tick();
    core_.Write(core::kControlRegister, core::kResetBit);
    for (int polls = 0; (core_.Read(core::kControlRegister) & core::kResetBit) != 0; ++polls)
      ASSERT_LT(polls, 10'000);
    ASSERT_EQ(core_.Read(core::kControlRegister), core::kIdleBit) << moment;
    ASSERT_TRUE(core_.bus().idle()) << moment;
    ASSERT_EQ(core_.bus().breach(), "");
  }
}

// A flipped bit may also make a long but lawful program, or one that reads what it is writing.
TEST_F(CoreFaultTest, NeverHangsOnADamagedProgram) {
  std::mt19937 random(1);
  std::set<Outcome> outcomes;
  for (int trial = 0; trial < 150; ++trial) {
    program_.code = sound_code_;
    // Past the waits, whose damage only ever stalls.
    const size_t byte = trial % 10 == 0 ? 0 : 6 + random() % (core::kInstructionBytes - 6);
    program_.code[random() % program_.segments[0].instructions * core::kInstructionBytes + byte] ^=
        1 << random() % 3;
    const auto interpreter = MakeInterpreter(board_.core);
    const LoadedProgram interpreted(plan_, program_, *interpreter);
    const CoreRun expected = interpreter->Run(arguments_).value();
    if (expected.cycles > 20'000 || expected.outcome == Outcome::kBusError) continue;
    RtlCore core(board_, trial);
    const LoadedProgram loaded(plan_, program_, core);
    const auto run = core.Run(arguments_);
    if (!run.ok()) {
      EXPECT_THAT(run, testing::FailsWith("while it was being read"));
      continue;
    }
    if (run->outcome != Outcome::kStalled) {
      EXPECT_EQ(run->outcome, expected.outcome) << trial;
    }
    outcomes.insert(run->outcome);
  }
  EXPECT_GE(outcomes.size(), 3);
}

}  // namespace
}  // namespace yolo::device
