// One step of an LSTM, a GRU or an RNN.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <lamina/onnx/operators/activation.hpp>
#include <lamina/onnx/operators/shaping.hpp>
#include <lamina/onnx/tensor/product.hpp>

namespace lamina::detail::onnx {

using GateFunction = std::function<Tensor(const Tensor&)>;

/// Hands out an attribute's numbers to the activations that take one, in turn.
struct ParameterQueue {
  Numbers numbers;
  std::size_t next = 0;

  double take(double fallback) { return next < numbers.size() ? numbers[next++] : fallback; }
};

inline GateFunction gate_function(std::string_view name, ParameterQueue& alphas, ParameterQueue& betas) {
  using enum Function;
  const std::string lower = lower_case(std::string{name});
  for (const Function function : {sigmoid, tanh, relu, softsign, softplus}) {
    if (lower == entry_of(function).name) return [=](const Tensor& x) { return map(function, {x}); };
  }
  if (lower == "leakyrelu") return [a = alphas.take(0.01)](const Tensor& x) { return map(leaky_relu, x, a); };
  if (lower == "elu") return [a = alphas.take(1)](const Tensor& x) { return map(elu, x, a); };
  if (lower == "hardsigmoid") {
    return
        [a = alphas.take(0.2), b = betas.take(0.5)](const Tensor& x) { return onnx::hard_sigmoid(x, a, b); };
  }
  if (lower == "affine")
    return [a = alphas.take(1), b = betas.take(0)](const Tensor& x) { return x * a + b; };
  if (lower == "scaledtanh") {
    return [a = alphas.take(1), b = betas.take(1)](const Tensor& x) { return map(tanh, {x * b}) * a; };
  }
  throw Unsupported(cat("its activation ", in_quotes(name), " is not supported"));
}

/// One direction of a recurrent node. Rows have the shape [batch, features].
class Cell {
 public:
  Cell(Call& call, std::size_t direction, const Names& default_functions)
      : call_(&call),
        direction_(direction),
        state_axis_(call.flag("layout") ? 1 : 0),
        hidden_(call[2].shape[call[2].axis(2)]) {
    if (call.integer("hidden_size", static_cast<std::int64_t>(hidden_)) !=
        static_cast<std::int64_t>(hidden_)) {
      throw ModelError(cat("its hidden_size does not match weights of shape ", shape_text(call[2])));
    }
    const Names names = call.texts("activations");
    ParameterQueue alphas{call.reals("activation_alpha")};
    ParameterQueue betas{call.reals("activation_beta")};
    const std::size_t count = default_functions.size();
    for (std::size_t i = 0; i < (direction + 1) * count; ++i) {
      GateFunction function =
          gate_function(i < names.size() ? names[i] : default_functions[i % count], alphas, betas);
      if (i >= direction * count) functions_.push_back(std::move(function));
    }
    if (call.has("clip")) clip_ = call.real("clip", 0);
  }

  [[nodiscard]] Call& call() const { return *call_; }

  [[nodiscard]] std::size_t hidden() const { return hidden_; }

  /// This direction's part of the weights at `input`.
  [[nodiscard]] Tensor own(std::size_t input) const {
    return squeeze(slice(call()[input], call()[input].axis(0), direction_, 1), 0);
  }

  /// The state at `input`, or zeros.
  [[nodiscard]] Tensor state(std::size_t input) const {
    if (!call().has(input)) return filled(scalar_like(call()[0], 0), {{1, hidden_}});
    const Tensor& all = call()[input];
    if (all.rank() != 3 || all.shape[2] != hidden_) {
      throw ModelError(cat("its state has shape ", shape_text(all), " and should end in ", hidden_));
    }
    return squeeze(slice(all, state_axis_, direction_, 1), state_axis_);
  }

  /// `count` gates' worth of `x` along `axis`, from gate `first` on.
  [[nodiscard]] Tensor gates(const Tensor& x, std::int64_t axis, std::size_t first,
                             std::size_t count = 1) const {
    return slice(x, x.axis(axis), first * hidden_, count * hidden_);
  }

  /// The contribution of `x` to all the gates.
  [[nodiscard]] Tensor from_input(const Tensor& x) const {
    const Tensor weights = own(1);
    return dense(x, weights, bias(0, weights.shape[weights.axis(0)]));
  }

  /// The contribution of `h` to `count` gates, from gate `first` on.
  [[nodiscard]] Tensor from_state(const Tensor& h, std::size_t first, std::size_t count) const {
    const Tensor weights = own(2);
    return dense(h, gates(weights, 0, first, count),
                 bias(weights.shape[0] + first * hidden_, count * hidden_));
  }

  [[nodiscard]] Tensor activate(std::size_t function, const Tensor& x) const {
    return functions_[function](x);
  }

  /// The same for the sum that feeds a gate, which the attribute "clip" limits.
  [[nodiscard]] Tensor activate_gate(std::size_t function, const Tensor& x) const {
    return activate(function, clip_ ? map(Function::minimum, map(Function::maximum, x, -*clip_), *clip_) : x);
  }

 private:
  [[nodiscard]] Numbers bias(std::size_t first, std::size_t count) const {
    if (!call().has(3)) return {};
    if (call()[3].has_rows()) throw Unsupported("its bias is not constant; export it as an initializer");
    const Tensor all = own(3);
    return slice(all, all.axis(0), first, count).numbers;
  }

  Call* call_;
  std::size_t direction_;
  std::size_t state_axis_;
  std::size_t hidden_;
  std::vector<GateFunction> functions_;
  std::optional<double> clip_;
};

/// The gates are stored as input, output, forget and cell; the peepholes as the first three.
inline Tensors lstm_step(const Cell& cell, const Tensor& from_input, const Tensors& states) {
  const Tensor sums = from_input + cell.from_state(states[0], 0, 4);
  const auto gate = [&](std::size_t index, const Tensor& memory) {
    const Tensor sum = cell.gates(sums, 1, index);
    return cell.activate_gate(0, cell.call().has(7) ? sum + cell.gates(cell.own(7), 0, index) * memory : sum);
  };
  const Tensor& previous = states[1];
  const Tensor input = gate(0, previous);
  const Tensor forget = cell.call().flag("input_forget") ? -input + 1 : gate(2, previous);
  const Tensor memory = forget * previous + input * cell.activate_gate(1, cell.gates(sums, 1, 3));
  return {gate(1, memory) * cell.activate(2, memory), memory};
}

/// The gates are stored as update, reset and hidden.
inline Tensors gru_step(const Cell& cell, const Tensor& from_input, const Tensors& states) {
  const bool resets_last = cell.call().flag("linear_before_reset");
  const Tensor& h = states[0];
  const Tensor from_state = cell.from_state(h, 0, resets_last ? 3 : 2);
  const auto gate = [&](std::size_t index) {
    return cell.activate_gate(0, cell.gates(from_input, 1, index) + cell.gates(from_state, 1, index));
  };
  const Tensor update = gate(0);
  const Tensor reset = gate(1);
  const Tensor recalled =
      resets_last ? reset * cell.gates(from_state, 1, 2) : cell.from_state(reset * h, 2, 1);
  const Tensor candidate = cell.activate_gate(1, cell.gates(from_input, 1, 2) + recalled);
  return {(-update + 1) * candidate + update * h};
}

inline Tensors rnn_step(const Cell& cell, const Tensor& from_input, const Tensors& states) {
  return {cell.activate_gate(0, from_input + cell.from_state(states[0], 0, 1))};
}

}  // namespace lamina::detail::onnx
