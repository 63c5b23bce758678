// The host's side of kernels/train/update.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include <lamina/train/device/pass.hpp>
#include <lamina/train/device/weights.hpp>
#include <lamina/train/settings.hpp>

namespace lamina::detail {

/// Where a chunk stands in its batch.
struct ChunkRole {
  bool is_first;
  bool is_last;
};

/// Finishes a Pass's gradient, and moves the weights.
class OptimizerStep {
 public:
  /// Only if `has_chunks` can a batch be more than one chunk.
  OptimizerStep(const PassSetting& setting, const Pass& pass, bool has_chunks)
      : device_(&setting.device),
        type_(setting.shape.type),
        weights_(&setting.weights),
        update_(*device_, helper_launch(device_->facts, type_, "update_weights", include("train/update.cl"),
                                        supplied_arguments({"optimizer", "settings", "is_first_chunk",
                                                            "is_last_chunk", "tasks"}))),
        group_(update_.largest_group()),
        totals_(*device_, type_, has_chunks ? setting.parameters.size() : 4) {
    write_tables(setting, pass);
    const Weights& weights = *weights_;
    update_.supply("tasks").set(tasks_, terms_, pass.gradients().buffer(), totals_.buffer(),
                                weights.current.buffer(), weights.kept.buffer(), weights.states.buffer(),
                                weights.faults.buffer());
  }

  void enqueue(const Optimizer& optimizer, ChunkRole role) {
    const auto step = static_cast<double>(weights_->steps + 1);
    ArgumentCursor cursor = update_.supply("optimizer");
    cursor.set(to_uint(optimizer.index()));
    set_reals(cursor, std::visit([&](const auto& each) { return kernel_settings(each, step); }, optimizer),
              type_);
    cursor.set(to_flag(role.is_first), to_flag(role.is_last));
    update_.enqueue_grid(device_->queue, {groups_, group_});
    if (!role.is_last) return;
    ++weights_->steps;
    ++weights_->version;
  }

  [[nodiscard]] std::size_t bytes() const { return totals_.bytes(); }

 private:
  using Task = std::array<cl_uint, 6>;
  using Term = std::array<cl_uint, 4>;

  void write_tables(const PassSetting& setting, const Pass& pass) {
    std::vector<Task> tasks;
    std::vector<Term> terms;
    for (std::size_t i = 0; const TrainedParameter& parameter : setting.parameters.all()) {
      const std::size_t first_term = terms.size();
      const std::size_t origin = parameter.first / 4;
      const std::size_t line = parameter.stride() / 4;
      std::size_t parts = 1;
      for (const GradientTerm& term : setting.step.terms[i++]) {
        const GradientPlace place = pass.gradient_places()[term.weight_gradient];
        const std::size_t offset = place.offset / 4 + term.first_line * place.split_k * line;
        terms.push_back({to_uint(offset), to_uint(place.split_k), to_uint(line), to_uint(origin)});
        parts = larger(parts, place.split_k);
      }
      const std::size_t team = std::bit_floor(smaller(divide_up(parts, 8), smaller(32, group_)));
      const std::size_t share = group_ == 1 ? 4096 : group_ / team;
      const std::size_t end = origin + parameter.size() / 4;
      for (std::size_t first = origin; first < end; first += share)
        tasks.push_back({to_uint(first), to_uint(smaller(first + share, end)), to_uint(first_term),
                         to_uint(terms.size()), to_uint(team), to_flag(parameter.is_matrix)});
    }
    groups_ = tasks.size();
    tasks_ = make_constant_buffer(*device_, std::as_bytes(std::span{tasks}));
    terms_ = make_constant_buffer(*device_, std::as_bytes(std::span{terms}));
  }

  Device* device_;
  ElementType type_;
  Weights* weights_;
  BoundLaunch update_;
  std::size_t group_;
  ZeroedBuffer totals_;
  cl::Buffer tasks_;
  cl::Buffer terms_;
  std::size_t groups_ = 0;
};

}  // namespace lamina::detail
