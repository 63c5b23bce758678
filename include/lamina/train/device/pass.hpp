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

#include <lamina/choose/choice.hpp>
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
  const TrainedParameters& parameters;
  const ValueLayout& layout;
  const Store& weights;
  DataShape shape;
  std::string strategy;
};

/// The kernels and the buffers of the forward and the backward pass.
class Pass {
 public:
  /// Builds the kernels and the buffers for up to `rows` rows at a time.
  Pass(const PassSetting& setting, std::size_t rows)
      : device_(&setting.device),
        step_(&setting.step),
        parameters_(&setting.parameters),
        strides_(setting.layout.strides()),
        weights_(setting.weights.buffer()),
        shape_(setting.shape),
        strategy_(setting.strategy),
        rows_(rows),
        values_(setting.layout.allocate(*device_, rows)) {
    std::size_t stage = 0;
    while (step_->schedule.stages[stage].result != step_->prediction) add_stage(stage++);
    calls_before_turn_ = calls_.size();
    add_stage(stage);
    forward_calls_ = calls_.size();
    const std::optional<Turn> turn = add_turn(stage);
    for (stage += turn ? 2U : 1U; stage < step_->schedule.stages.size(); ++stage) add_stage(stage);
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
    const cl_ulong offset = rows.first * shape_.stride();
    for (Call& call : calls) call.enqueue(device_->queue, rows.count, rows.data->inputs.buffer(), offset);
  }

  [[nodiscard]] Problem problem(std::size_t rows) const {
    return {step_->schedule, device_->facts, {shape_.type}, rows, strides_};
  }

  void add_stage(std::size_t stage) {
    if (step_->schedule.head(stage, Operation::dense) != nullptr) return add_layer(stage);
    std::vector<Choice> choices = choices_at(problem(rows_), stage, /*vendor=*/false);
    // A kernel for the whole graph packs the weights on the host, and stores no value between stages.
    std::erase_if(choices, [](const Choice& choice) { return choice.offer.stages != 1; });
    std::stable_sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) {
      return a.offer.microseconds < b.offer.microseconds;
    });
    const auto write = [&](const Choice& each) {
      return each.strategy->launches(problem(rows_), stage, each.offer);
    };
    bind(write(first_that_builds(*device_, choices, write)), {});
  }

  void add_layer(std::size_t stage) {
    const Layer layer = layer_at(problem(rows_), stage);
    const auto found = step_->transposed_weights.find(layer.node->numbers.elements().data);
    const bool transposed = found != step_->transposed_weights.end();
    const TrainedParameter& parameter =
        parameters_->all()[transposed ? found->second : step_->weights.at(key_of(*layer.node))];
    const auto write = [&](const ProductKernel& each) {
      return layer_launches(problem(rows_), stage, each, parameter.stride(), transposed);
    };
    const ProductKernel kernel =
        first_that_builds(*device_, product_kernels(problem(rows_), layer, strategy_), write);

    cl::Buffer weights = buffer_of(parameter);
    if (kernel.panel != 0)
      weights = add_packing(weights, layer, kernel.panel, parameter.stride(), transposed);
    bind(write(kernel), weights);
  }

  std::optional<Turn> add_turn(std::size_t stage) try {
    std::optional<Turn> turn = plan_turn(problem(rows_), *step_, stage, shape_.loss);
    if (!turn || !lack_for(*device_, turn->launch).empty()) return std::nullopt;
    const std::size_t weights = step_->weights.at(key_of(*layer_at(problem(rows_), stage).node));
    Call& call = turn_.emplace(*device_, turn->launch);
    call.fixed_rows = turn->parts;
    cl::Buffer no_scratch;
    bind(call, Turn::sums_index + 2, turn->launch, buffer_of(parameters_->all()[weights]), no_scratch);
    return turn;
  } catch (const BuildError&) {
    return std::nullopt;  // The separate kernels do the same.
  }

  /// Returns the buffer of the panels.
  cl::Buffer add_packing(const cl::Buffer& matrix, const Layer& layer, std::size_t panel, std::size_t stride,
                         bool transposed) {
    cl::Buffer panels = new_scratch(round_up(layer.columns, panel) * layer.depth);
    Call call{HelperKernel{*device_, shape_.type, "pack_panels", include("train/pack.cl")}.kernel,
              {.tile_units = panel}};
    call.fixed_rows = layer.columns;
    call.kernel.set_from(0, to_uint(layer.depth), to_uint(layer.columns), to_uint(panel),
                         to_uint(transposed ? 1 : stride), to_uint(transposed ? stride : 1), matrix, panels);
    calls_.push_back(std::move(call));
    return panels;
  }

  void add_sums(const std::optional<Turn>& turn) {
    std::size_t next_call = calls_.size();
    std::size_t size = 0;
    for (const OuterSum& sum : step_->sums) {
      const std::size_t parts = turn && turn->sum == sum_places_.size() ? turn->parts : add_sum(sum);
      sum_places_.push_back({size, parts});
      size += step_->lines(sum) * parts * round_up(step_->width(sum.gradient), 4);
    }
    if (size > UINT32_MAX) throw MemoryError(cat("the gradient has ", size, " terms; train a smaller model"));
    sums_ = {*device_, shape_.type, size};
    for (std::size_t i = 0; i < sum_places_.size(); ++i) {
      const bool in_turn = turn && turn->sum == i;
      Kernel& kernel = (in_turn ? *this->turn() : calls_[next_call++]).kernel;
      kernel.set_from(in_turn ? Turn::sums_index : OuterSumArgument::result, sums_.buffer(),
                      cl_ulong{sum_places_[i].offset});
    }
  }

  /// Returns the number of parts.
  std::size_t add_sum(const OuterSum& sum) {
    const std::size_t lines = step_->lines(sum);
    const Layer product{nullptr, 0, 0, rows_, round_up(step_->width(sum.gradient), 4)};
    const auto write = [&](const ProductKernel& each) {
      return std::vector{outer_sum_launch(problem(lines), each, product.columns,
                                          sum.input ? strides_[*sum.input] : 0, strides_[sum.gradient])};
    };
    const ProductKernel kernel =
        first_that_builds(*device_, product_kernels(problem(lines), product, strategy_), write);

    Call call{*device_, write(kernel).front()};
    call.fixed_rows = lines;
    call.rows_index = OuterSumArgument::batch_rows;
    call.kernel.set(OuterSumArgument::lines, to_uint(lines));
    if (sum.input) {
      bind_value(call, OuterSumArgument::input, *sum.input);
    } else {
      call.kernel.set_from(OuterSumArgument::input, new_scratch(4), cl_ulong{0});
      scratch_.back().fill(*device_, shape_.type, 1);
    }
    call.kernel.set(OuterSumArgument::gradient, value(sum.gradient).buffer());
    calls_.push_back(std::move(call));
    return kernel.parts;
  }

  /// Adds the launches of one stage.
  void bind(const std::vector<Launch>& launches, const cl::Buffer& weights) {
    cl::Buffer scratch;
    for (const Launch& launch : launches)
      bind(calls_.emplace_back(*device_, launch), 0, launch, weights, scratch);
  }

  void bind(Call& call, cl_uint index, const Launch& launch, const cl::Buffer& weights, cl::Buffer& scratch) {
    for (const Argument& argument : launch.arguments) {
      if (argument.type == Argument::Type::rows) call.rows_index = index;
      if (argument.type == Argument::Type::state) call.kernel.set(index, weights);
      if (argument.type == Argument::Type::packed)
        call.kernel.set(index, hold(make_constant_buffer(
                                   *device_, pack(argument.parameters, step_->schedule.graph.parameters()))));
      if (argument.type == Argument::Type::tensor) bind_value(call, index++, argument.id);
      if (argument.type == Argument::Type::scratch) {
        if (scratch() == nullptr) scratch = new_scratch(rows_ * argument.bytes / size_of(shape_.type));
        call.kernel.set_from(index++, scratch, cl_ulong{0});
      }
      ++index;
    }
  }

  void bind_value(Call& call, cl_uint index, ValueId id) {
    if (id == step_->data) {
      call.data_indices.push_back(index);
    } else if (const auto row = step_->row_parameters.find(id); row != step_->row_parameters.end()) {
      call.kernel.set_from(index, weights_, cl_ulong{parameters_->all()[row->second].first});
    } else {
      call.kernel.set_from(index, value(id).buffer(), cl_ulong{0});
    }
  }

  /// The products take no offset for their weights.
  cl::Buffer buffer_of(const TrainedParameter& parameter) {
    const std::size_t size = size_of(shape_.type);
    return hold(part_of(weights_, parameter.first * size, parameter.size() * size));
  }

  cl::Buffer hold(cl::Buffer buffer) { return held_.emplace_back(std::move(buffer)); }
  cl::Buffer new_scratch(std::size_t size) {
    return scratch_.emplace_back(*device_, shape_.type, size).buffer();
  }

  Device* device_;
  const StepGraph* step_;
  const TrainedParameters* parameters_;
  std::span<const std::size_t> strides_;
  cl::Buffer weights_;
  DataShape shape_;
  std::string strategy_;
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
