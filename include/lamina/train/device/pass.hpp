// The launches of a step, up to the unfinished sums of the gradient.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/plan/choice.hpp>
#include <lamina/train/device/call.hpp>
#include <lamina/train/device/products.hpp>
#include <lamina/train/device/turn.hpp>
#include <lamina/train/device/values.hpp>

namespace lamina::detail {

/// Where an OuterSum is left, as [line][part][column]. The offset counts elements.
struct SumPlace {
  std::size_t offset;
  std::size_t parts;
};

/// What a Pass works on. It must all outlive the Pass.
struct PassSetting {
  Device& device;
  const StepGraph& step;
  const Parameters& parameters;
  const ValueLayout& layout;
  const Store& weights;
  DataShape shape;
  std::string strategy;
};

class Pass {
 public:
  /// Builds the kernels and the buffers for up to `rows` rows at a time.
  Pass(PassSetting setting, std::size_t rows)
      : at_(std::move(setting)), rows_(rows), values_(at_.layout.allocate(at_.device, rows)) {
    std::size_t stage = 0;
    while (at_.step.schedule.stages[stage].result != at_.step.prediction) add_stage(stage++);
    calls_before_turn_ = calls_.size();
    add_stage(stage);
    forward_calls_ = calls_.size();
    const std::optional<Turn> turn = add_turn(stage);
    for (stage += turn ? 2U : 1U; stage < at_.step.schedule.stages.size(); ++stage) add_stage(stage);
    add_sums(turn);
  }

  void forward(const DataRows& rows) { enqueue(std::span{calls_}.first(forward_calls_), rows); }

  /// The launch that also does the loss and starts the backward pass, if there is one.
  Call* turn() { return turn_ ? &*turn_ : nullptr; }

  void forward_and_turn(const DataRows& rows) {
    enqueue(std::span{calls_}.first(calls_before_turn_), rows);
    enqueue({turn(), 1}, rows);
  }

  /// Follows the turn, or without one `forward` and the loss, on the same rows.
  void backward(const DataRows& rows) { enqueue(std::span{calls_}.subspan(forward_calls_), rows); }

  [[nodiscard]] const Store& value(ValueId value) const { return values_.at(value); }
  [[nodiscard]] const Store& sums() const { return sums_; }
  [[nodiscard]] const std::vector<SumPlace>& sum_places() const { return sum_places_; }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = sums_.bytes();
    for (const auto& [value, store] : values_) total += store.bytes();
    for (const Store& store : scratch_) total += store.bytes();
    return total;
  }

 private:
  void enqueue(std::span<Call> calls, const DataRows& rows) const {
    const cl_ulong offset = rows.first * at_.shape.stride();
    for (Call& call : calls) call.enqueue(at_.device.queue, rows.count, rows.data->inputs.buffer(), offset);
  }

  [[nodiscard]] Problem problem(std::size_t rows) const {
    return {at_.step.schedule, at_.device.facts, {at_.shape.type}, rows, at_.layout.strides()};
  }

  void add_stage(std::size_t stage) {
    if (at_.step.schedule.head(stage, Operation::dense) != nullptr) return add_layer(stage);
    std::vector<Choice> choices = choices_at(problem(rows_), stage, /*vendor=*/false);
    std::stable_sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) {
      return a.offer.microseconds < b.offer.microseconds;
    });
    const auto write = [&](const Choice& each) {
      return each.strategy->launches(problem(rows_), stage, each.offer);
    };
    bind(write(first_that_builds(at_.device, choices, write)), {});
  }

  void add_layer(std::size_t stage) {
    const Layer layer = layer_at(problem(rows_), stage);
    const auto found = at_.step.transposed_weights.find(layer.node->numbers.elements().data);
    const bool transposed = found != at_.step.transposed_weights.end();
    const Parameter& parameter =
        at_.parameters.all()[transposed ? found->second : at_.step.weights.at(key_of(*layer.node))];
    const auto write = [&](const ProductKernel& each) {
      return layer_launches(problem(rows_), stage, each, parameter.stride(), transposed);
    };
    const ProductKernel kernel =
        first_that_builds(at_.device, product_kernels(problem(rows_), layer, at_.strategy), write);

    cl::Buffer weights = buffer_of(parameter);
    if (kernel.panel != 0)
      weights = add_packing(weights, layer, kernel.panel, parameter.stride(), transposed);
    bind(write(kernel), weights);
  }

  std::optional<Turn> add_turn(std::size_t stage) try {
    std::optional<Turn> turn = plan_turn(problem(rows_), at_.step, stage, at_.shape.loss);
    if (!turn || !may_run(at_.device, turn->launch)) return std::nullopt;
    const std::size_t weights = at_.step.weights.at(key_of(*layer_at(problem(rows_), stage).node));
    Call& call = turn_.emplace(at_.device, turn->launch);
    call.fixed_rows = turn->parts;
    cl::Buffer no_scratch;
    bind(call, Turn::sums_index + 2, turn->launch, buffer_of(at_.parameters.all()[weights]), no_scratch);
    return turn;
  } catch (const BuildError&) {
    return std::nullopt;  // The separate kernels do the same.
  }

  /// Returns the buffer of the panels.
  cl::Buffer add_packing(const cl::Buffer& matrix, const Layer& layer, std::size_t panel, std::size_t stride,
                         bool transposed) {
    cl::Buffer panels = new_scratch(round_up(layer.columns, panel) * layer.depth);
    Call call{HelperKernel{at_.device, at_.shape.type, "pack_panels", kernels::train_pack}.kernel,
              {.tile_units = panel}};
    call.fixed_rows = layer.columns;
    set_arguments(call.kernel, 0, to_uint(layer.depth), to_uint(layer.columns), to_uint(panel),
                  to_uint(transposed ? 1 : stride), to_uint(transposed ? stride : 1), matrix, panels);
    calls_.push_back(std::move(call));
    return panels;
  }

  void add_sums(const std::optional<Turn>& turn) {
    std::size_t next_call = calls_.size();
    std::size_t size = 0;
    for (std::size_t i = 0; const OuterSum& sum : at_.step.sums) {
      const std::size_t parts = turn && turn->sum == i++ ? turn->parts : add_sum(sum);
      sum_places_.push_back({size, parts});
      size += at_.step.lines(sum) * parts * round_up(at_.step.width(sum.gradient), 4);
    }
    if (size > UINT32_MAX) throw MemoryError(cat("the gradient has ", size, " terms; train a smaller model"));
    sums_ = {at_.device, at_.shape.type, size};
    for (std::size_t i = 0; const SumPlace place : sum_places_) {
      const bool in_turn = turn && turn->sum == i++;
      set_arguments((in_turn ? *this->turn() : calls_[next_call++]).kernel, in_turn ? Turn::sums_index : 4,
                    sums_.buffer(), cl_ulong{place.offset});
    }
  }

  /// Returns the number of parts. The arguments are PRODUCT_PARAMETERS.
  std::size_t add_sum(const OuterSum& sum) {
    const std::size_t lines = at_.step.lines(sum);
    const Layer product{nullptr, 0, 0, rows_, round_up(at_.step.width(sum.gradient), 4)};
    const std::vector<std::size_t>& strides = at_.layout.strides();
    const auto write = [&](const ProductKernel& each) {
      return std::vector{outer_sum_launch(problem(lines), each, product.columns,
                                          sum.input ? strides[*sum.input] : 0, strides[sum.gradient])};
    };
    const ProductKernel kernel =
        first_that_builds(at_.device, product_kernels(problem(lines), product, at_.strategy), write);

    Call call{at_.device, write(kernel).front()};
    call.fixed_rows = lines;
    call.rows_index = 6;
    call.kernel.set(0, to_uint(lines));
    if (sum.input) {
      bind_value(call, 1, *sum.input);
    } else {
      set_arguments(call.kernel, 1, new_scratch(4), cl_ulong{0});
      scratch_.back().fill(at_.device, at_.shape.type, 1);
    }
    call.kernel.set(3, value(sum.gradient).buffer());
    calls_.push_back(std::move(call));
    return kernel.parts;
  }

  /// Adds the launches of one stage.
  void bind(const std::vector<Launch>& launches, const cl::Buffer& weights) {
    cl::Buffer scratch;
    for (const Launch& launch : launches)
      bind(calls_.emplace_back(at_.device, launch), 0, launch, weights, scratch);
  }

  void bind(Call& call, cl_uint index, const Launch& launch, const cl::Buffer& weights, cl::Buffer& scratch) {
    for (const Argument& argument : launch.arguments) {
      if (argument.type == Argument::Type::rows) call.rows_index = index;
      if (argument.type == Argument::Type::state) call.kernel.set(index, weights);
      if (argument.type == Argument::Type::packed)
        call.kernel.set(index, hold(make_constant_buffer(at_.device, argument.pack())));
      if (argument.type == Argument::Type::tensor) bind_value(call, index++, argument.id);
      if (argument.type == Argument::Type::scratch) {
        if (scratch() == nullptr) scratch = new_scratch(rows_ * argument.bytes / size_of(at_.shape.type));
        set_arguments(call.kernel, index++, scratch, cl_ulong{0});
      }
      ++index;
    }
  }

  void bind_value(Call& call, cl_uint index, ValueId id) {
    if (id == at_.step.data) {
      call.data_indices.push_back(index);
    } else if (const auto row = at_.step.row_parameters.find(id); row != at_.step.row_parameters.end()) {
      set_arguments(call.kernel, index, at_.weights.buffer(),
                    cl_ulong{at_.parameters.all()[row->second].first});
    } else {
      set_arguments(call.kernel, index, value(id).buffer(), cl_ulong{0});
    }
  }

  /// The products take no offset for their weights.
  cl::Buffer buffer_of(const Parameter& parameter) {
    const std::size_t size = size_of(at_.shape.type);
    return hold(part_of(at_.weights.buffer(), parameter.first * size, parameter.size() * size));
  }

  cl::Buffer hold(cl::Buffer buffer) { return held_.emplace_back(std::move(buffer)); }
  cl::Buffer new_scratch(std::size_t size) {
    return scratch_.emplace_back(at_.device, at_.shape.type, size).buffer();
  }

  PassSetting at_;
  std::size_t rows_;
  std::map<ValueId, Store> values_;
  std::vector<Store> scratch_;
  std::vector<cl::Buffer> held_;
  Store sums_;
  std::vector<SumPlace> sum_places_;
  std::vector<Call> calls_;
  std::optional<Call> turn_;
  std::size_t calls_before_turn_ = 0;
  std::size_t forward_calls_ = 0;
};

}  // namespace lamina::detail
