#ifndef YOLO_DEVICE_XRT_RESIDENT_MODEL_H_
#define YOLO_DEVICE_XRT_RESIDENT_MODEL_H_

#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "device/xrt/workspace.h"
#include "system/clock.h"

namespace yolo::device::worker {

// Each core has this many threads, and if there is room, a Workspace for each.
constexpr int kWorkspacesPerCore = 2;

// A Plan, compiled and placed on every core of a card.
class ResidentModel {
 public:
  // One way to run it.
  class Form {
   public:
    Form(const Fpga& fpga, const model::Plan& plan, compiler::Program program);

    int images() const { return compiled_.program.layout.batch; }
    Seconds estimate() const { return estimate_; }
    Workspace& workspace(int core, int thread) {
      return cores_[core].workspaces[thread % cores_[core].workspaces.size()];
    }

   private:
    friend class ResidentModel;
    struct OnCore {
      explicit OnCore(Constants placed) : constants(std::move(placed)) {}

      Constants constants;
      std::deque<Workspace> workspaces;
    };

    void Place(const Fpga& fpga);
    void AddWorkspaces(const Fpga& fpga);

    const Seconds estimate_;
    Compiled compiled_;
    std::deque<OnCore> cores_;
  };

  // Takes the least memory that it can run in. Fails as card.proto's Load does. `fpga` must outlive
  // the result.
  static absl::StatusOr<std::shared_ptr<ResidentModel>> Load(const Fpga& fpga,
                                                             const model::Plan& plan);
  // Takes what makes it faster, as far as there is room. Only the first call does anything, and it
  // must come before any run.
  absl::Status Grow(const Fpga& fpga);

  const card::ModelShape shape;
  // The first takes one image. A second takes several, and is there only if that is clearly faster.
  std::list<Form> forms;

 private:
  explicit ResidentModel(const model::Network& network) : shape(network) {}

  std::list<Form> unplaced_;
  std::atomic<bool> grown_ = false;
};

}  // namespace yolo::device::worker

#endif  // YOLO_DEVICE_XRT_RESIDENT_MODEL_H_
