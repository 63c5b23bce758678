#pragma once

#include <cstddef>

#include <lamina/execute/chunked_runner.hpp>
#include <lamina/plan/plan_cache.hpp>
#include <lamina/transfer/host_call.hpp>

namespace lamina::detail {

/// What a transfer takes rows to.
struct TransferTarget {
  Device& device;
  PlanCache& plans;
  ChunkedRunner& runner;
};

/// One way to take the rows of a call to the device, and the answers back. engine/transfer_list.hpp has them
/// in order. The Device must outlive it.
class HostTransfer {
 public:
  HostTransfer() = default;
  HostTransfer(const HostTransfer&) = delete;
  HostTransfer& operator=(const HostTransfer&) = delete;
  virtual ~HostTransfer() = default;

  /// Returns once the outputs are written, or else declines the call with false. It has at least one row.
  virtual bool run(const HostCall& call, const TransferTarget& target) = 0;

  /// What it holds on the device.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  /// Whether `run` declines a row with a bad index, rather than raise the workspace's flag.
  [[nodiscard]] virtual bool declines_bad_indices() const { return false; }

  /// Gives up the compute units that it holds between calls, until the next.
  virtual void stop() {}

  /// For one that has a launch of its own.
  virtual void prepare(WeightUpdate& /*update*/) {}

  /// Names itself in the report of a plan whose rows it takes.
  virtual void describe(PlanReport& /*report*/) const {}
};

}  // namespace lamina::detail
