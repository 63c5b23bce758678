#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/emit/launch.hpp>
#include <lamina/strategies/layer.hpp>
#include <lamina/strategies/polled_launch.hpp>

namespace lamina::detail {

/// One way in which a strategy can run some stages.
struct Offer {
  /// Names the tile shape, for reports, tuning and forcing.
  std::string shape;
  /// The index of that shape in the strategy's own table.
  std::size_t variant = 0;
  /// An estimate: see cost.hpp.
  double microseconds = 0;
  std::size_t stages = 1;
  /// Microseconds that it saves outside its own launches.
  double saved = 0;
  /// Whether its teams add up through sub-group functions.
  bool sub_groups = false;
  /// Whether it is one of `whole_row_offers`.
  bool takes_whole_rows = false;
};

/// One way to run a part of the graph. Each is a header in strategies/, and a row in
/// choose/strategy_rows.hpp.
struct Strategy {
  std::string_view name;
  /// Whether it goes beyond the OpenCL specification, and so must prove itself on each device.
  bool vendor;
  /// Everything that it could do from stage `first` on, within the device's limits. In a TokenSection the
  /// problem is that section's. May be null.
  std::vector<Offer> (*offers)(const Problem& problem, std::size_t first);
  std::vector<Launch> (*launches)(const Problem& problem, std::size_t first, const Offer& offer);
  /// The same with all the tokens of a row on the chip, and so across sections.
  std::vector<Offer> (*whole_row_offers)(const Problem& problem, std::size_t first) = nullptr;
  /// For an offer that runs one row of the whole graph: the same as a kernel that the host polls. Nothing if
  /// it is to be `resident` and cannot stay in the compute units.
  std::optional<PolledLaunch> (*polled_launch)(const Problem& problem, const Offer& offer,
                                               bool resident) = nullptr;
};

}  // namespace lamina::detail
