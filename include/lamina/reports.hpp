#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lamina {

/// One part of a network, and how it runs.
struct PlanStep {
  /// What it computes, such as "dense 512x256 +tanh".
  std::string work;
  /// "strategy:shape", as NetworkOptions::strategy takes it.
  std::string kernel;
  /// Whether the kernel goes beyond the OpenCL specification.
  bool vendor = false;
  std::size_t launches = 1;
  /// Time on the device. Only `Network::profile` fills it in.
  double microseconds = 0;
};

/// How `Network::run` takes rows to the device and back. The last two are for single rows.
enum class Transfer : std::uint8_t {
  copied,    ///< A command for each input and output.
  shared,    ///< Up to 64 rows: the kernels write the outputs in the host's memory.
  polled,    ///< The launch brings the inputs, and the host polls its own memory for the outputs.
  resident,  ///< Not even a launch: see NetworkOptions::resident.
};

/// The name as spelled above.
constexpr std::string_view name_of(Transfer transfer) {
  if (transfer == Transfer::copied) return "copied";
  if (transfer == Transfer::shared) return "shared";
  return transfer == Transfer::polled ? "polled" : "resident";
}

/// How a Network runs a number of rows.
struct PlanReport {
  std::vector<PlanStep> steps;
  /// Why a faster way was passed over, if one was.
  std::vector<std::string> notes;
  /// `polled` and `resident` run a vendor form of the one step's kernel.
  Transfer transfer = Transfer::copied;

  /// Launches for one pass.
  [[nodiscard]] std::size_t launches() const {
    std::size_t total = 0;
    for (const PlanStep& step : steps) total += step.launches;
    return total;
  }
};

/// What `Network::tune` did. Times are for one pass, with the data on the device.
struct TuningReport {
  std::size_t tried = 0;
  /// Candidates that gave a wrong result, or that the device could not run.
  std::size_t rejected = 0;
  double microseconds_before = 0;
  double microseconds_after = 0;
};

/// Bytes that a Network holds on the device.
struct MemoryReport {
  /// Weights and constants, in every layout in use. Clones share them.
  std::size_t weights = 0;
  /// Inputs, outputs and the values between layers.
  std::size_t workspace = 0;
};

}  // namespace lamina
