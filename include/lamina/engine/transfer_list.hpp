// The one place that chooses how rows travel between the host and the device.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/engine/settings.hpp>
#include <lamina/transfer/direct.hpp>
#include <lamina/transfer/in_place.hpp>
#include <lamina/transfer/pipelined.hpp>
#include <lamina/transfer/shared.hpp>
#include <lamina/transfer/single_row.hpp>

namespace lamina::detail {

/// An Engine's transfers, fastest first. A call goes to the first that does not decline it.
class TransferList {
 public:
  explicit TransferList(const RunSettings& settings)
      : idle_(settings.idle),
        shared_(settings.byte_limit / 8),
        direct_(settings.byte_limit / 4),
        pipelined_(settings.byte_limit / 4, settings.copy_threads) {}

  /// Returns the transfer that took the call.
  const HostTransfer& run(const HostCall& call, const TransferTarget& target) {
    if (call.rows() == 1) prepare_single_row(target);
    for (HostTransfer* transfer :
         std::array<HostTransfer*, 4>{single_row(), &shared_, &direct_, &in_place_}) {
      if (transfer != nullptr && transfer->run(call, target)) return *transfer;
    }
    pipelined_.run(call, target);
    return pipelined_;
  }

  /// Leaves the compute units to the Engine's other work.
  void stop() {
    if (HostTransfer* transfer = single_row()) transfer->stop();
  }

  void prepare(WeightUpdate& update) {
    if (HostTransfer* transfer = single_row()) transfer->prepare(update);
  }

  [[nodiscard]] std::size_t bytes() const {
    return (single_row() ? single_row()->bytes() : 0) + shared_.bytes() + direct_.bytes() +
           in_place_.bytes() + pipelined_.bytes();
  }

  // The transfer for single rows is made when first needed, and follows the plan for one row and its weights.
  [[nodiscard]] bool has_single_row() const { return single_row_.has_value(); }
  void forget_single_row() { single_row_.reset(); }
  void replace_single_row(const TransferTarget& target) { single_row_ = choose_single_row(target); }

  void prepare_single_row(const TransferTarget& target) {
    if (!single_row_) replace_single_row(target);
  }

  /// Makes what `rows` rows need, so that their first call need not. Returns their transfer, or null for one
  /// that copies.
  const HostTransfer* make_ready(std::size_t rows, const TransferTarget& target) {
    if (rows <= 1) prepare_single_row(target);
    if (rows <= 1 && single_row()) return single_row();
    return shared_.make_ready(larger(rows, 1), target) ? &shared_ : nullptr;
  }

  void describe(std::size_t rows, const TransferTarget& target, PlanReport& report) {
    const HostTransfer* transfer = make_ready(rows, target);
    if (rows <= 1)
      report.notes.insert(report.notes.end(), single_row_->notes.begin(), single_row_->notes.end());
    if (!shared_.failure().empty())
      report.notes.push_back("sharing memory with the host is off: " + shared_.failure());
    if (transfer != nullptr) transfer->describe(report);
  }

 private:
  struct SingleRow {
    /// Null if the device has no faster way for one row than for several.
    std::unique_ptr<HostTransfer> transfer;
    /// Why faster ways were passed over.
    std::vector<std::string> notes;
  };

  /// The first that works.
  [[nodiscard]] SingleRow choose_single_row(const TransferTarget& target) const {
    constexpr std::array ways{std::pair{"resident mode", &make_resident_transfer},
                              std::pair{"polling for the answer", &make_polled_transfer}};
    target.plans.plan(1);  // Its failure is the caller's, and no reason to try another way.
    SingleRow chosen;
    for (const auto& [name, make] : ways) {
      try {
        if (!chosen.transfer) chosen.transfer = make(target, idle_);
      } catch (const DeviceError& error) {
        chosen.notes.push_back(cat(name, " is off: ", error.what()));
      }
    }
    return chosen;
  }

  [[nodiscard]] HostTransfer* single_row() const {
    return single_row_ ? single_row_->transfer.get() : nullptr;
  }

  std::chrono::nanoseconds idle_;
  std::optional<SingleRow> single_row_;
  SharedTransfer shared_;
  DirectTransfer direct_;
  InPlaceTransfer in_place_;
  PipelinedTransfer pipelined_;
};

}  // namespace lamina::detail
