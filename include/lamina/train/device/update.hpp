// The host's side of kernels/train/update.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include <lamina/train/device/packed_copies.hpp>
#include <lamina/train/device/row_sums.hpp>
#include <lamina/train/settings.hpp>

namespace lamina::detail {

/// Where a chunk stands in its batch.
struct ChunkRole {
  bool is_first;
  bool is_last;
};

/// Finishes the gradient that RowSums left, and moves the weights.
class OptimizerStep {
 public:
  /// Only if `has_chunks` can a batch be more than one chunk. `pass` must have all its launches bound.
  OptimizerStep(const PassSetting& setting, Pass& pass, const RowSums& sums, bool has_chunks)
      : device_(&setting.device),
        type_(setting.objective.shape.type),
        weights_(&setting.weights),
        pass_(&pass),
        copies_(*device_, pass.store()),
        update_(*device_,
                helper_launch(device_->facts, type_, "update_weights", include("train/update.cl"),
                              supplied_arguments({"optimizer", "settings", "is_first_chunk", "is_last_chunk",
                                                  "stamp", "scale_growth", "tasks"}))),
        group_(update_.largest_group()),
        totals_(*device_, type_, has_chunks ? setting.objective.parameters.size() : 4) {
    write_tasks(setting.objective.parameters, sums);
    const Weights& weights = *weights_;
    copies_.set_arguments(update_.supply("tasks").set(
        tasks_, sums.gradients().buffer(), totals_.buffer(), weights.current.buffer(), weights.kept.buffer(),
        weights.states.buffer(), weights.faults.buffer(), copies_.range_at(0).back()));
  }

  void enqueue(const Optimizer& optimizer, ChunkRole role) {
    const auto step = static_cast<double>(weights_->steps + 1);
    ArgumentCursor cursor = update_.supply("optimizer");
    cursor.set(to_uint(optimizer.index()));
    set_reals(cursor, std::visit([&](const auto& each) { return kernel_settings(each, step); }, optimizer),
              type_);
    cursor.set(to_flag(role.is_first), to_flag(role.is_last), weights_->stamp());
    constexpr std::size_t steps_between_growths = 256;
    set_reals(cursor, std::array{(weights_->steps + 1) % steps_between_growths == 0 ? 2.0 : 1.0}, type_);
    update_.enqueue_grid(device_->queue, {groups_, group_});
    if (!role.is_last) return;
    ++weights_->steps;
    ++weights_->version;
    if (!copies_.empty()) pass_->note_packed();
  }

  [[nodiscard]] std::size_t bytes() const { return totals_.bytes() + copies_.bytes(); }

  [[nodiscard]] PlanStep describe() const {
    return {"the optimizer's step, and packing the weights", "update", false, copies_.empty() ? 2U : 1U};
  }

 private:
  using Task = std::array<cl_uint, 10>;

  void write_tasks(const TrainedParameters& parameters, const RowSums& sums) {
    std::vector<Task> tasks;
    for (std::size_t i = 0; const TrainedParameter& parameter : parameters.all()) {
      const GradientPlace place = sums.places()[i++];
      const std::size_t team =
          std::bit_floor(smaller(larger(1, divide_up(place.parts, 8)), smaller(32, group_)));
      const std::size_t share = group_ == 1 ? 4096 : group_ / team;
      const std::size_t origin = parameter.first / 4;
      const std::size_t size = parameter.size() / 4;
      const PackedCopies::Range copies = copies_.range_at(parameter.first);
      for (std::size_t first = 0; first < size; first += share) {
        tasks.push_back({to_uint(origin + first), to_uint(origin + smaller(first + share, size)),
                         to_uint(place.offset / 4 + first), to_uint(place.parts), to_uint(size),
                         to_uint(team), to_flag(parameter.is_matrix), copies[0], copies[1], copies[2]});
      }
    }
    groups_ = tasks.size();
    tasks_ = make_constant_buffer(*device_, std::as_bytes(std::span{tasks}));
  }

  Device* device_;
  ElementType type_;
  Weights* weights_;
  Pass* pass_;
  PackedCopies copies_;
  BoundLaunch update_;
  std::size_t group_;
  ZeroedBuffer totals_;
  DeviceBuffer tasks_;
  std::size_t groups_ = 0;
};

}  // namespace lamina::detail
