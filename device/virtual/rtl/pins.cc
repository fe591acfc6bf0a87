// Compiled once for each shape of core, with YOLO_MODEL and YOLO_MAKE_PINS naming it.
#include "device/virtual/rtl/pins.h"

#include YOLO_MODEL_HEADER

#define YOLO_ADDRESS_PINS(channel)                                             \
  {                                                                            \
    &model_->channel##valid, &model_->channel##ready, &model_->channel##addr,  \
        &model_->channel##len, &model_->channel##size, &model_->channel##burst \
  }
#define YOLO_MEMORY_PINS(port)                                                        \
  {                                                                                   \
    YOLO_ADDRESS_PINS(port##_ar), &model_->port##_rvalid, &model_->port##_rready,     \
        &model_->port##_rdata, &model_->port##_rlast, &model_->port##_rresp,          \
        YOLO_ADDRESS_PINS(port##_aw), &model_->port##_wvalid, &model_->port##_wready, \
        &model_->port##_wdata, &model_->port##_wstrb, &model_->port##_wlast,          \
        &model_->port##_bvalid, &model_->port##_bready, &model_->port##_bresp         \
  }
#define YOLO_PIN(name) &model_->s_axi_control_##name

namespace yolo::device {
namespace {

class Pins final : public CorePins {
 public:
  explicit Pins(int seed) {
    constexpr int kNoise = 2;
    constexpr int kResetCycles = 16;
    context_.threads(1);
    context_.randReset(kNoise);
    context_.randSeed(seed + 1);
    Verilated::threadContextp(&context_);
    model_ = std::make_unique<YOLO_MODEL>(&context_);
    memory = {{YOLO_MEMORY_PINS(m_axi_code), YOLO_MEMORY_PINS(m_axi_tensors),
               YOLO_MEMORY_PINS(m_axi_weights_low), YOLO_MEMORY_PINS(m_axi_weights_high)}};
    control = {YOLO_PIN(awvalid), YOLO_PIN(awready), YOLO_PIN(awaddr),  YOLO_PIN(wvalid),
               YOLO_PIN(wready),  YOLO_PIN(wdata),   YOLO_PIN(wstrb),   YOLO_PIN(bvalid),
               YOLO_PIN(bready),  YOLO_PIN(arvalid), YOLO_PIN(arready), YOLO_PIN(araddr),
               YOLO_PIN(rvalid),  YOLO_PIN(rready),  YOLO_PIN(rdata)};
    interrupt = &model_->__SYM__interrupt;

    for (const MemoryPins& port : memory)
      *port.ar.ready = *port.rvalid = *port.aw.ready = *port.wready = *port.bvalid = 0;
    *control.awvalid = *control.wvalid = *control.bready = *control.arvalid = *control.rready = 0;
    context_.assertOn(false);
    model_->ap_rst_n = 0;
    for (int i = 0; i < kResetCycles; ++i) Clock();
    model_->ap_rst_n = 1;
    context_.assertOn(true);
  }

  // Verilator finds a model's context through the thread, which may have used another since.
  ~Pins() override { Verilated::threadContextp(&context_); }

  void Clock() override {
    Verilated::threadContextp(&context_);
    model_->ap_clk = 0;
    model_->eval();
    model_->ap_clk = 1;
    model_->eval();
  }

 private:
  VerilatedContext context_;
  std::unique_ptr<YOLO_MODEL> model_;
};

}  // namespace

std::unique_ptr<CorePins> YOLO_MAKE_PINS(int seed) { return std::make_unique<Pins>(seed); }

}  // namespace yolo::device
