#include "device/cpu/engine.h"

#include <utility>

#include "system/status.h"

namespace yolo::device::cpu {
namespace {

// Kernels take offsets as 32-bit counts of words.
constexpr int64_t kMaxWords = INT32_MAX;
// Beyond this, a layer is computed sooner in full.
constexpr float kMostSparsePortion = 0.6F;

std::unique_ptr<Step> MakeStep(const StepInputs& inputs) {
  const model::Layer& layer = inputs.layer();
  if (layer.op == model::Op::kMaxPool || inputs.plan.network.IsDepthwise(layer)) {
    return MakeSlideStep(inputs);
  }
  if (layer.op == model::Op::kDense) return MakeDenseStep(inputs);
  if (layer.op == model::Op::kAttention) return MakeAttentionStep(inputs);
  if (std::unique_ptr<Step> step = MakeWinogradStep(inputs)) return step;
  if (layer.weighted()) return MakeProductStep(inputs);
  return MakeCopyStep(inputs);
}

int32_t ReadCode(Slot channel, int pixel, int word_channels) {
  const Word word = channel.plane[pixel];
  return word_channels == 4 ? static_cast<uint8_t>(word >> (8 * channel.index))
                            : static_cast<int16_t>(word >> (16 * channel.index));
}

// The head's outputs, as hls::Head reads them.
struct HeadCodes {
  int32_t At(int channel, int cell) const {
    return ReadCode(places[channel].In(arena), cell, kernels.word_channels);
  }
  int Find(int channel, int cell, int end, int32_t least) const {
    return kernels.find(places[channel].In(arena), cell, end, least);
  }

  const Word* arena;
  const ChannelPlace* places;
  const KernelSet& kernels;
};

}  // namespace

Engine::Deferred::Deferred(const StepInputs& inputs, const DeferredLayer& layer,
                           const PassingCells& cells)
    : index(layer.index),
      patches(inputs.plan.network.IsDepthwise(inputs.layer()) ? MakeSlideStep(inputs)
                                                              : MakeProductStep(inputs)),
      gates(inputs, layer, *patches),
      sparse(inputs, layer, *patches, cells) {}

Engine::Engine(const model::Plan& plan, Isa isa, WorkerPool& pool)
    : pool_(pool),
      kernels_(KernelsFor(isa, plan.precision)),
      head_(plan),
      gates_(plan.layers.size()),
      workers_(pool.size()) {
  const std::vector<DeferredLayer> deferred = DeferredLayers(plan.network, head_);
  memory_ = PlanMemory(plan.network, kernels_.word_channels, deferred);
  for (int i = 0; i < std::ssize(plan.layers); ++i) {
    shapes_.push_back(plan.network.layers[i].shape);
    steps_.push_back(MakeStep({plan, i, memory_, kernels_, pool.size()}));
  }
  for (const model::ChannelRef& source : head_.sources) {
    head_places_.emplace_back(memory_, source, kernels_.word_channels);
  }
  for (int g = 0; g < head_.spec.grids; ++g) {
    Grid grid{{head_.spec, g, memory_.words}};
    for (const DeferredLayer& layer : deferred) {
      if (layer.grid != g) continue;
      grid.layers.emplace_back(StepInputs{plan, layer.index, memory_, kernels_, pool.size()}, layer,
                               grid.cells);
    }
    if (grid.layers.empty()) continue;
    memory_.words = grid.cells.end_word();
    for (const Deferred& layer : grids_.emplace_back(std::move(grid)).layers)
      gates_[layer.index] = &layer.gates;
  }
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const model::Plan& plan, Isa isa,
                                                       WorkerPool& pool) try {
  std::unique_ptr<Engine> engine(new Engine(plan, isa, pool));
  int64_t scratch_words = 0;
  for (const auto& step : engine->steps_)
    scratch_words = std::max(scratch_words, step->scratch_words());
  for (const Grid& grid : engine->grids_) {
    for (const Deferred& layer : grid.layers)
      scratch_words = std::max(scratch_words, layer.sparse.scratch_words());
  }
  if (std::max(scratch_words, engine->memory_.words) > kMaxWords) {
    return absl::ResourceExhaustedError(
        "the model needs over 8 GB for one image. Use a smaller input size.");
  }
  for (Worker& worker : engine->workers_) {
    worker.arena = WordBuffer(engine->memory_.words);
    worker.scratch = WordBuffer(scratch_words);
    worker.candidates = std::make_unique_for_overwrite<hls::Candidate[]>(plan.network.head.top_k);
    worker.detections = std::make_unique_for_overwrite<hls::Detection[]>(plan.network.head.top_k);
  }
  return engine;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("not enough memory for the model. Try fewer threads.");
}

void Engine::RunStep(const Step& step, const image::Frame& frame) {
  const int owner = WorkerPool::CurrentWorker();
  // Each step of each image gets a number of its own.
  const uint64_t ticket = ++workers_[owner].steps_started * workers_.size() + owner;
  const auto place = [this, arena = workers_[owner].arena.data(), pixels = frame.pixels.data(),
                      ticket] {
    Worker& worker = workers_[WorkerPool::CurrentWorker()];
    if (std::exchange(worker.scratch_ticket, ticket) != ticket) worker.scratch_holds = -1;
    return Workplace{pixels, arena, worker.scratch.data(), worker.scratch_holds};
  };
  if (pool_.AllBusy()) return step.RunAlone(place());
  pool_.ParallelFor(step.tasks(), [&step, place](int task) { step.Run(task, place()); });
}

void Engine::RunNetwork(const image::Frame& frame, absl::FunctionRef<void(int)> after_layer) {
  for (int i = 0; i < std::ssize(steps_); ++i) {
    RunStep(*steps_[i], frame);
    after_layer(i);
  }
}

void Engine::Run(Job& job) {
  using Clock = std::chrono::steady_clock;
  job.layer_times.assign(steps_.size(), {});
  job.layer_portions.assign(steps_.size(), 0);
  const Clock::time_point start = Clock::now();
  Clock::time_point lap = start;
  const auto run = [&](int layer, const Step& step, float portion) {
    RunStep(step, job.frame);
    const Clock::time_point now = Clock::now();
    job.layer_times[layer] += now - std::exchange(lap, now);
    job.layer_portions[layer] += portion;
  };
  for (int i = 0; i < std::ssize(steps_); ++i)
    gates_[i] == nullptr ? run(i, *steps_[i], 1) : run(i, *gates_[i], gates_[i]->portion());

  const Worker& worker = workers_[WorkerPool::CurrentWorker()];
  Word* const arena = worker.arena.data();
  const HeadCodes codes{arena, head_places_.data(), kernels_};
  for (const Grid& grid : grids_) {
    grid.cells.Find(head_, codes, job.options.min_score, arena);
    // All or none, because a layer's own step may need all of its input to be right.
    const bool in_full = std::ranges::any_of(grid.layers, [&](const Deferred& layer) {
      return layer.sparse.Portion(arena) > kMostSparsePortion;
    });
    for (const Deferred& layer : grid.layers) {
      in_full ? run(layer.index, *steps_[layer.index], 1)
              : run(layer.index, layer.sparse, layer.sparse.Portion(arena));
    }
  }
  job.network_time = lap - start;

  const hls::HeadResult result = hls::Head(head_.spec, head_.scales.data(), codes)
                                     .Run(model::PlacedOptions(job.options, job.frame),
                                          worker.candidates.get(), worker.detections.get());
  job.detections.assign(worker.detections.get(), worker.detections.get() + result.detections);
  job.top_k_reached = result.top_k_reached;
  job.head_time = Clock::now() - lap;
}

model::Tensor<int32_t> Engine::Output(int layer) const {
  const Word* arena = workers_[WorkerPool::CurrentWorker()].arena.data();
  model::Tensor<int32_t> codes(shapes_[layer]);
  for (int c = 0; c < codes.shape.channels; ++c) {
    const Slot channel = ChannelPlace(memory_, {layer, c}, kernels_.word_channels).In(arena);
    for (int i = 0; i < codes.shape.pixels(); ++i) {
      codes.channel(c)[i] = ReadCode(channel, i, kernels_.word_channels);
    }
  }
  return codes;
}

}  // namespace yolo::device::cpu
