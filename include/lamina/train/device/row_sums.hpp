// The host's side of kernels/train/row_sums.cl.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/train/device/loss_accounts.hpp>
#include <lamina/train/device/pass.hpp>
#include <lamina/train/device/sum_shapes.hpp>

namespace lamina::detail {

/// Where a parameter's gradient is left, as `parts` that each have the parameter's layout. The offset counts
/// elements.
struct GradientPlace {
  std::size_t offset = 0;
  std::size_t parts = 0;
};

/// Where the first parts of a WeightGradient lie.
struct TermOffsets {
  std::size_t weights = 0;
  std::size_t bias = 0;
};

/// Sums the losses and the gradients over the rows of a Pass.
class RowSums {
 public:
  /// With room in the accounts for `least_shares` work-groups.
  RowSums(const PassSetting& setting, const StepGraph& step, const Pass& pass, const row_sums::Choice& choice,
          std::size_t least_shares = 1)
      : setting_(setting),
        pass_(&pass),
        choice_(choice),
        launch_(setting.device, row_sums::launch(pass.problem(), *choice.shape)),
        losses_(setting.device, shape().type, shape().losses.size(), larger(loss_shares(), least_shares)) {
    place_gradients(step);
    write_loss_tasks();
    write_tile_tasks(step.weight_gradients);
    supply_buffers(setting.weights.faults);
  }

  /// Follows `Pass::run` on the same rows. The gradient is that of the mean over `batch_rows`.
  void enqueue(const DataRows& rows, std::size_t batch_rows, std::size_t account) {
    enqueue_groups(rows, batch_rows, account, tiles_ * choice_.parts);
  }

  /// As `enqueue`, for rows that are made up: it raises its flags in `faults`, and uses account 0.
  void enqueue_trial(const DataRows& rows, const ZeroedBuffer& faults) {
    supply_buffers(faults);
    enqueue(rows, rows.count, 0);
    supply_buffers(setting_.weights.faults);
  }

  /// Follows anything that leaves the predictions.
  void enqueue_losses(const DataRows& rows, std::size_t account) {
    enqueue_groups(rows, rows.count, account, 0);
  }

  [[nodiscard]] const LossAccounts& losses() const { return losses_; }
  [[nodiscard]] const ZeroedBuffer& gradients() const { return gradients_; }
  /// For each parameter.
  [[nodiscard]] const std::vector<GradientPlace>& places() const { return places_; }
  /// For each WeightGradient.
  [[nodiscard]] const std::vector<TermOffsets>& offsets() const { return offsets_; }
  [[nodiscard]] std::size_t bytes() const { return gradients_.bytes() + losses_.buffer().bytes(); }

  [[nodiscard]] PlanStep describe() const {
    return {cat("losses, and gradients in ", choice_.parts, " parts"), choice_.shape->name(),
            choice_.shape->tensor_cores};
  }

 private:
  struct LossTask {
    std::array<cl_uint, 8> numbers;
    std::array<std::byte, 8> huber_delta = {};
  };
  using TileTask = std::array<cl_uint, 12>;

  [[nodiscard]] const DataShape& shape() const { return setting_.objective.shape; }
  [[nodiscard]] const std::vector<TrainedParameter>& parameters() const {
    return setting_.objective.parameters.all();
  }
  [[nodiscard]] std::size_t group() const { return choice_.shape->group(); }
  [[nodiscard]] std::size_t team(const LossPart& part) const {
    return part.width <= 16 ? 1 : smaller(32, group());
  }

  [[nodiscard]] std::size_t loss_shares() const {
    std::size_t items = 0;
    for (const LossPart& part : shape().losses) items = larger(items, pass_->problem().rows * team(part));
    return smaller(divide_up(items, larger(group(), 64)), 2 * setting_.device.facts.compute_units);
  }

  void supply_buffers(const ZeroedBuffer& faults) {
    launch_.supply("terms").set(to_uint(shape().losses.size()), to_uint(losses_.shares()),
                                to_uint(choice_.parts), loss_tasks_(), tile_tasks_(),
                                pass_->values().buffer(), setting_.weights.current.buffer(),
                                losses_.buffer().buffer(), gradients_.buffer(), faults.buffer());
  }

  void place_gradients(const StepGraph& step) {
    places_.resize(parameters().size());
    for (const TableGradient& each : step.table_gradients) places_[each.table].parts = 1;
    for (const WeightGradient& sum : step.weight_gradients) {
      if (sum.weights) places_[*sum.weights].parts += choice_.parts;
      if (sum.bias) places_[*sum.bias].parts += choice_.parts;
    }
    std::size_t size = 0;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      places_[i].offset = size;
      size += places_[i].parts * parameters()[i].size();
    }
    if (size > UINT32_MAX) throw MemoryError(cat("the gradient has ", size, " terms; train a smaller model"));
    gradients_ = {setting_.device, shape().type, size};
  }

  void write_loss_tasks() {
    std::vector<LossTask> tasks;
    for (const LossPart& part : shape().losses) {
      const std::size_t index = tasks.size();
      const DeviceView& predicted = pass_->ports()[StepGraph::first_prediction + index];
      tasks.push_back(
          {{static_cast<cl_uint>(part.loss), to_uint(predicted.offset), to_uint(predicted.stride),
            to_uint(part.width), to_uint(team(part)), to_flag(shape().takes_label(part)),
            to_uint(shape().first_target(index, false)), to_uint(shape().first_target(index, true))}});
      write_elements(&part.huber_delta, {tasks.back().huber_delta.data(), 1, shape().type});
    }
    loss_tasks_ = make_constant_buffer(setting_.device, std::as_bytes(std::span{tasks}));
  }

  void write_tile_tasks(const std::vector<WeightGradient>& sums) {
    std::vector<TileTask> tasks;
    std::vector<GradientPlace> unused = places_;
    const auto take = [&](std::size_t parameter) {
      std::size_t& offset = unused[parameter].offset;
      return std::exchange(offset, offset + choice_.parts * parameters()[parameter].size());
    };
    const std::size_t tile = choice_.shape->tile;
    for (const WeightGradient& sum : sums) {
      const DeviceView& x = pass_->ports()[sum.input];
      const DeviceView& g = pass_->ports()[sum.gradient];
      const std::size_t lines = sum.weights ? x.width : 0;
      const std::size_t stride = round_up(g.width, 4);
      const std::size_t weights = sum.weights ? take(*sum.weights) : 0;
      const std::size_t bias = sum.bias ? take(*sum.bias) : 0;
      offsets_.push_back({weights, bias});
      for (std::size_t line = 0; line < larger(lines, 1); line += tile) {
        for (std::size_t column = 0; column < g.width; column += tile) {
          tasks.push_back({to_flag(sum.input == StepGraph::data), to_uint(x.offset + line), to_uint(x.stride),
                           to_uint(smaller(tile, lines - line)), to_uint(g.offset + column),
                           to_uint(g.stride), to_uint(smaller(tile, g.width - column)),
                           to_uint(weights + line * stride + column), to_uint(stride),
                           to_uint(lines * stride),
                           sum.bias && line == 0 ? to_uint(bias + column) : CL_UINT_MAX, to_uint(stride)});
        }
      }
    }
    tiles_ = tasks.size();
    tasks.resize(larger(tiles_, 1));  // A work-group of the loss reads the first too.
    tile_tasks_ = make_constant_buffer(setting_.device, std::as_bytes(std::span{tasks}));
  }

  void enqueue_groups(const DataRows& rows, std::size_t batch_rows, std::size_t account,
                      std::size_t tile_groups) {
    const Dataset& data = *rows.data;
    ArgumentCursor cursor = launch_.supply("rows");
    cursor.set(to_uint(rows.count), data.inputs.buffer(), cl_ulong{rows.first * shape().stride()},
               data.targets.buffer(), cl_ulong{rows.first * data.target_width}, to_uint(data.target_width),
               to_flag(data.has_labels), to_uint(account * losses_.size()), setting_.weights.stamp());
    set_reals(cursor, std::array{1 / static_cast<double>(batch_rows)}, shape().type);
    launch_.enqueue_grid(setting_.device.queue, {losses_.size() + tile_groups, group()});
  }

  PassSetting setting_;
  const Pass* pass_;
  row_sums::Choice choice_;
  BoundLaunch launch_;
  LossAccounts losses_;
  std::vector<GradientPlace> places_;
  std::vector<TermOffsets> offsets_;
  ZeroedBuffer gradients_;
  DeviceBuffer loss_tasks_;
  DeviceBuffer tile_tasks_;
  std::size_t tiles_ = 0;
};

}  // namespace lamina::detail
