#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <lamina/transfer/routes.hpp>
#include <lamina/transfer/shared.hpp>

namespace lamina::detail::row {

/// The shortest way that the device allows for one row from the host and back, with one model's weights. The
/// Device must outlive it.
class Path {
 public:
  Path(Device& device, PlanCache& plans, const std::vector<DeviceView>& native, std::chrono::nanoseconds idle)
      : device_(&device) {
    device.residents.dismiss();
    const Problem problem = plans.problem(1);
    const Choice& planned = plans.plan(1).choices().front();
    if (idle.count() > 0) try_resident(problem, planned, plans.model()->weights, idle);
    if (polled_ || device.portable) return;
    if (device.facts.is_cpu()) {
      try_shared(native);
    } else if (const std::optional<Shape> shape = shape_of(planned); shape && can_poll()) {
      try_polled({problem, *shape}, plans.model()->weights, {});
    }
  }

  /// Returns whether the outputs were written. If not, the ordinary way must run.
  bool run(ChunkedRunner& runner, PlanCache& plans, const HostTensors& tensors) {
    if (polled_) return polled_->run(tensors.all());
    if (shared_) shared_->run(*device_, runner, plans.plan(1), tensors.all());
    return shared_ != nullptr;
  }

  /// Whether `run` itself declines a row with a bad index, rather than raise the workspace's flag.
  [[nodiscard]] bool declines_bad_indices() const { return polled_ != nullptr; }

  /// Ends a resident kernel. The next row starts it again.
  void leave() {
    if (polled_) polled_->leave();
  }

  void describe(PlanReport& report) const {
    report.transfer = transfer_;
    report.notes.insert(report.notes.end(), notes_.begin(), notes_.end());
    if (polled_ && polled_->misses() != 0) {
      report.notes.push_back(
          cat("the polled kernel missed ", polled_->misses(),
              " rows, because the device was busy or an index was bad; they took a slower way"));
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    return polled_ ? polled_->bytes() : shared_ ? shared_->bytes() : 0;
  }

 private:
  [[nodiscard]] bool can_poll() const { return device_->facts.capabilities.host_visible_memory; }

  void try_resident(const Problem& problem, const Choice& planned, WeightStore& weights,
                    std::chrono::nanoseconds idle) {
    if (device_->portable) {
      notes_.emplace_back("resident mode is off: it needs a vendor kernel, and the Context is portable");
    } else if (!can_poll()) {
      notes_.emplace_back("resident mode is off: it needs an NVIDIA GPU from Volta on");
    } else if (const std::optional<Shape> shape = resident_shape(problem, planned)) {
      try_polled({problem, *shape}, weights, idle);
    } else {
      notes_.emplace_back("resident mode is off: the network is too large to stay in the compute units");
    }
  }

  void try_polled(const Layout& layout, WeightStore& weights, std::chrono::nanoseconds idle) try {
    polled_ = checked_route(*device_, layout, weights, idle);
    transfer_ = idle.count() > 0 ? Transfer::resident : Transfer::polled;
  } catch (const DeviceError& error) {
    notes_.push_back(
        cat(idle.count() > 0 ? "resident mode" : "polling for the answer", " is off: ", error.what()));
  }

  void try_shared(const std::vector<DeviceView>& native) {
    shared_ = std::make_unique<SharedRoute>(*device_, native);
    if (shared_->is_coherent()) {
      transfer_ = Transfer::shared;
    } else {
      shared_.reset();
    }
  }

  Device* device_;
  std::unique_ptr<PolledRoute> polled_;
  std::unique_ptr<SharedRoute> shared_;
  Transfer transfer_ = Transfer::copied;
  std::vector<std::string> notes_;
};

}  // namespace lamina::detail::row
