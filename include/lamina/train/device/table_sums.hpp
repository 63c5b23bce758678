// The host's side of kernels/train/scatter.cl and table_gradient.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train/device/row_sums.hpp>

namespace lamina::detail {

/// Sums the gradient of one table over the rows of a Pass, into its place in the buffer of RowSums.
class TableSums {
 public:
  TableSums(const PassSetting& setting, const StepGraph& step, Pass& pass, const RowSums& sums,
            std::size_t table)
      : setting_(setting),
        pass_(&pass),
        size_(setting.objective.parameters.all()[table].numbers.size()),
        peaks_(setting.device, ElementType::int32, 2),
        sums_(setting.device, ElementType::int64, size_ + (copies() - 1) * busy_numbers),
        finish_(setting.device,
                helper_launch(setting.device.facts, setting.objective.precision.storage, "finish_table",
                              copies_text() + include("train/table_gradient.cl"),
                              supplied_arguments({"slot", "stamp", "factor", "headroom"}))) {
    const Problem problem{step.table_stages, setting.device.facts, setting.objective.precision,
                          pass.problem().rows, step.strides};
    std::size_t terms = 0;
    for (const TableGradient& each : step.table_gradients)
      terms += each.table == table ? problem.rows * each.width * each.lookups : 0;
    const auto headroom = static_cast<cl_int>(std::bit_width(terms));
    for (const TableGradient& each : step.table_gradients) {
      if (each.table != table) continue;
      add(peak_launches_, problem, each, "find_peak", {"slot", "peaks"}).supply("peaks").set(peaks_.buffer());
      add(scatters_, problem, each, "scatter", {"slot", "peaks", "headroom", "sums"})
          .supply("peaks")
          .set(peaks_.buffer(), headroom, sums_.buffer());
    }
    finish_.supply("headroom")
        .set(headroom, to_uint(size_), to_uint(sums.places()[table].offset), peaks_.buffer(), sums_.buffer(),
             sums.gradients().buffer(), setting.weights.current.buffer(), setting.weights.faults.buffer());
    finish_group_ = finish_.largest_group();
  }

  /// Follows `Pass::run`. The gradient is that of the mean over `batch_rows`.
  void enqueue(std::size_t rows, std::size_t batch_rows) {
    Queue& queue = setting_.device.queue;
    // What a failure left unfinished must not reach the next step.
    if (std::exchange(is_unfinished_, true)) {
      peaks_.clear(setting_.device);
      sums_.clear(setting_.device);
    }
    slot_ ^= 1U;
    for (std::vector<Sweep>* sweeps : {&peak_launches_, &scatters_}) {
      for (auto& [launch, width, group] : *sweeps) {
        launch.supply("slot").set(slot_);
        launch.set_rows(rows, pass_->places());
        launch.enqueue_grid(queue, grid(rows * width, group));
      }
    }
    set_reals(finish_.supply("slot").set(slot_, setting_.weights.stamp()),
              std::array{1 / static_cast<double>(batch_rows)}, setting_.objective.shape.type);
    finish_.enqueue_grid(queue, grid(size_, finish_group_));
    is_unfinished_ = false;
  }

  [[nodiscard]] std::size_t bytes() const { return sums_.bytes(); }

  [[nodiscard]] PlanStep describe() const {
    return {cat("the gradient of a table of ", size_), "scatter", false, 2 * scatters_.size() + 1};
  }

 private:
  static constexpr std::size_t busy_numbers = 16384;

  [[nodiscard]] std::size_t copies() const { return setting_.device.facts.is_cpu() ? 1 : 16; }
  [[nodiscard]] std::string copies_text() const {
    return define("BUSY_NUMBERS", busy_numbers) + define("COPIES", copies());
  }

  /// A launch over every column of some look-ups.
  struct Sweep {
    BoundLaunch launch;
    std::size_t width;
    std::size_t group;
  };

  BoundLaunch& add(std::vector<Sweep>& sweeps, const Problem& problem, const TableGradient& lookups,
                   std::string kernel, std::initializer_list<const char*> supplied) {
    LaunchWriter writer{problem};
    writer.define("LOOKUPS", lookups.lookups).define("COLUMNS", lookups.width);
    writer.define("SPAN", lookups.span).define("ENTRIES", size_ / lookups.span).rows();
    for (Argument& argument : supplied_arguments(supplied)) writer.argument(std::move(argument));
    const auto function = [&](const char* name, std::size_t first) {
      return writer.stage_function(name, "uint row, uint column", first, lookups.lookups, 1,
                                   writer.tensor_reader());
    };
    const std::string indices = function("index_of", lookups.first);
    writer.custom_epilogue(indices + function("gradient_of", lookups.first + lookups.lookups));
    BoundLaunch launch =
        pass_->bind(writer.build(std::move(kernel), copies_text() + include("train/scatter.cl"),
                                 {problem.device.is_cpu() ? 1U : 256U}));
    const std::size_t group = launch.largest_group();
    sweeps.push_back({std::move(launch), lookups.width, group});
    return sweeps.back().launch;
  }

  /// Work-items loop over the elements. A CPU has one, since its cores would fight over every cache line.
  [[nodiscard]] Grid grid(std::size_t elements, std::size_t group) const {
    const DeviceFacts& device = setting_.device.facts;
    return {device.is_cpu() ? 1 : smaller(divide_up(elements, group), 16 * device.compute_units), group};
  }

  PassSetting setting_;
  Pass* pass_;
  std::size_t size_;
  ZeroedBuffer peaks_;
  ZeroedBuffer sums_;
  std::vector<Sweep> peak_launches_;
  std::vector<Sweep> scatters_;
  BoundLaunch finish_;
  std::size_t finish_group_ = 1;
  cl_uint slot_ = 0;
  bool is_unfinished_ = false;
};

}  // namespace lamina::detail
