#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "support/networks.hpp"
#include "support/recurrent_models.hpp"

namespace lamina::test {

/// A model that is the same for a seed on every platform. It has the inputs "x" and "index", the output "y",
/// and at times "side". Its operations are well-conditioned, so that an error means a fault.
class RandomGraph {
 public:
  RandomGraph(unsigned seed, std::size_t operations, std::size_t widest) : random_(seed), widest_(widest) {
    values_.push_back(model_.input("x", any_width()));
    const Value index = model_.input("index", 1, ElementType::int32);
    for (std::size_t i = 0; i < operations; ++i) values_.push_back(operation_on(values_.back(), index));
    model_.output("y", values_.back());
    if (below(4) == 0) model_.output("side", earlier());
  }

  [[nodiscard]] const Model& model() const { return model_; }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::size_t any_width() { return below(3) == 0 ? 8 * (1 + below(widest_ / 8)) : 1 + below(widest_); }
  Value earlier() { return values_[below(values_.size())]; }
  std::vector<float> numbers(std::size_t count) {
    return random_values(count, static_cast<unsigned>(random_()));
  }

  Value dense(Value x, std::size_t outputs) {
    const auto activation =
        static_cast<Activation>(below(static_cast<std::size_t>(Activation::softplus) + 1));
    return random_dense(model_, x, outputs, activation, static_cast<unsigned>(random_()));
  }

  /// Tokens, windows that overlap or leave gaps, and groups that share their input or have their own.
  Value product(Value x) {
    Product shape{.depth = 1 + below(x.width()), .columns = 1 + below(widest_ / 4)};
    const auto spread = [&](std::size_t& count, std::size_t& step, std::size_t room) {
      count = 1 + below(4);
      step = count == 1 ? 0 : room / (count - 1);
    };
    spread(shape.positions, shape.step, (x.width() - shape.depth) / (1 + below(2)));
    spread(shape.groups, shape.group_step, x.width() - shape.input_width());
    return random_product(model_, model_.slice(x, 0, shape.input_width()), shape, Activation::tanh,
                          static_cast<unsigned>(random_()));
  }

  /// Long enough to be found again in a saved file, where its steps are written out.
  Value recurrence(Value x) {
    const ScanOptions options{.steps = 6 + below(3), .reversed = below(2) == 0};
    const std::size_t features = 1 + below(3);
    const std::size_t units = 1 + below(widest_ / 4);
    const Model sequence =
        scan_of(random_lstm_step(features, units, static_cast<unsigned>(random_())), options);
    return model_.apply(sequence, {columns_of(x, sequence.input_width())}).front();
  }

  Value columns_of(Value x, std::size_t count) {
    std::vector<std::uint32_t> columns(count);
    for (std::uint32_t& column : columns) column = static_cast<std::uint32_t>(below(x.width()));
    return model_.select(x, columns);
  }

  /// Matrices that lie anywhere in the two values, in any order.
  Value matmul(Value x, Value y) {
    MatMul shape{1 + below(6), 1 + below(9), 1 + below(6), 1 + below(2)};
    const auto side_in = [&](Value value, std::size_t lines) {
      const std::size_t room = value.width() / 3;
      return MatMul::Side{0, below(room / shape.count + 1), below(room / lines + 1),
                          below(room / shape.depth + 1)};
    };
    shape.left = side_in(x, shape.rows);
    shape.right = side_in(y, shape.columns);
    return model_.apply(Function::tanh, {model_.matmul(model_.apply(Function::tanh, {x}),
                                                       model_.apply(Function::tanh, {y}), shape)});
  }

  /// Ranks of integers, which no rounding can reorder.
  Value shuffled(Value x, Value index) {
    std::vector<std::int64_t> keys(4 * x.width());
    for (std::int64_t& key : keys) key = static_cast<std::int64_t>(below(9));
    const std::size_t span = x.width() % 2 == 0 ? x.width() / 2 : x.width();
    return model_.gather(x, model_.rank(model_.lookup(index, std::move(keys), x.width()), span), span);
  }

  Value over_the_row(Value x) {
    const std::size_t kind = below(x.width() < 8 ? 3 : 5);  // A norm of few values magnifies their errors.
    if (kind < 2) return model_.apply(kind == 0 ? Activation::softmax : Activation::log_softmax, x);
    if (kind == 2) {
      const auto reduction = static_cast<Reduction>(below(static_cast<std::size_t>(Reduction::argmax)));
      return model_.apply(Function::add, {x, model_.reduce(reduction, x)});
    }
    const std::vector<float> scale = numbers(x.width());
    return kind == 3 ? model_.layer_norm(x, scale, numbers(x.width()), 0x1p-7)
                     : model_.rms_norm(x, scale, 0x1p-7);
  }

  Value operation_on(Value x, Value index) {
    constexpr std::array joins{Function::add, Function::multiply, Function::maximum};
    const Function join = joins[below(joins.size())];
    const Value other = earlier();
    switch (below(16)) {
      case 0:
        return model_.apply(join, {dense(x, other.width()), other});
      case 1:
        return model_.apply(join, {x, model_.constant(numbers(x.width()))});
      case 2:
        return model_.concat({other, x});
      case 3:
        return model_.concat({columns_of(x, any_width()), model_.lookup(index, numbers(12), 3)});
      case 4:
      case 5:
        return over_the_row(x);
      case 6:
      case 7:
        return product(x);
      case 8:
      case 9:
        return matmul(x, other);
      case 10:
        return shuffled(x, index);
      case 11:
        return recurrence(x);
      default:
        return dense(x, any_width());
    }
  }

  std::mt19937 random_;
  std::size_t widest_;
  Model model_;
  std::vector<Value> values_;
};

}  // namespace lamina::test
