// Scaling and shifting each column by constants, and doing that inside a dense layer's weights and bias.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <lamina/model/node.hpp>
#include <lamina/model/precision_limits.hpp>

namespace lamina::detail {

/// scale × x + shift, for each column.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;

  explicit Affine(std::size_t width) : scale(width, 1), shift(width, 0) {}

  [[nodiscard]] bool scales() const {
    return std::any_of(scale.begin(), scale.end(), [](double factor) { return factor != 1; });
  }

  /// This, followed by `next`.
  [[nodiscard]] Affine then(Affine next) const {
    for (std::size_t i = 0; i < scale.size(); ++i) {
      next.shift[i] += next.scale[i] * shift[i];
      next.scale[i] *= scale[i];
    }
    return next;
  }
};

struct AffineStep {
  ValueId operand;
  Affine affine;
};

/// What `node` does to its one varying operand. A factor of zero or a number that is not finite does not
/// count: moved across a sum, it would change where infinities and NaN appear.
inline std::optional<AffineStep> as_affine_step(const std::vector<Node>& nodes, const Node& node) {
  using enum Function;
  const bool shifts = is_map(node, add) || is_map(node, subtract);
  if (node.kind != Kind::real || !(shifts || is_map(node, multiply) || is_map(node, divide)))
    return std::nullopt;
  const bool constant_first = nodes[node.operands[0]].operation == Operation::constant;
  const std::size_t place = constant_first ? 0 : 1;
  const Node& constant = nodes[node.operands[place]];
  const ValueId operand = node.operands[1 - place];
  if (constant.operation != Operation::constant || nodes[operand].width != node.width) return std::nullopt;
  if (constant_first && node.function == divide) return std::nullopt;
  if (node.wide || nodes[operand].wide) return std::nullopt;  // a dense layer would narrow it

  const double operand_sign = node.function == subtract && constant_first ? -1 : 1;
  const double constant_sign = node.function == subtract ? -operand_sign : 1;
  Affine affine{node.width};
  const std::vector<double> numbers = constant.numbers.to_vector();
  for (std::size_t i = 0; i < node.width; ++i) {
    const double number = numbers[i % numbers.size()];
    if (!std::isfinite(number) || (!shifts && number == 0)) return std::nullopt;
    if (shifts) {
      affine.scale[i] = operand_sign;
      affine.shift[i] = constant_sign * number;
    } else {
      affine.scale[i] = node.function == divide ? 1 / number : number;
    }
  }
  return AffineStep{operand, std::move(affine)};
}

/// `affine` for the `count` columns from `first(group, position)` on, as [group][count], if it does the same
/// at every position.
template <class First>
std::optional<Affine> at_each_position(const Affine& affine, const Product& shape, std::size_t count,
                                       const First& first) {
  Affine shared{shape.groups * count};
  for (std::size_t i = 0; i < shared.scale.size(); ++i) {
    for (std::size_t position = 0; position < shape.positions; ++position) {
      const std::size_t column = first(i / count, position) + i % count;
      if (position != 0 &&
          (shared.scale[i] != affine.scale[column] || shared.shift[i] != affine.shift[column]))
        return std::nullopt;
      shared.scale[i] = affine.scale[column];
      shared.shift[i] = affine.shift[column];
    }
  }
  return shared;
}

/// Folds an Affine into a dense layer, unless the result would be less accurate.
class AffineFolder {
 public:
  explicit AffineFolder(ElementType precision)
      : limits_(PrecisionLimits::of(precision)),
        type_(precision == ElementType::float64 ? precision : ElementType::float32),
        rounds_coarsely_(precision == ElementType::float16) {}

  /// `dense`, then `affine`.
  [[nodiscard]] std::optional<Node> fold_after(const Node& dense, const Affine& affine) const {
    const Product& shape = dense.product;
    const auto first = [&](std::size_t group, std::size_t position) {
      return (group * shape.positions + position) * shape.columns;
    };
    const std::optional<Affine> shared = at_each_position(affine, shape, shape.columns, first);
    return shared ? fold_outputs(dense, *shared) : std::nullopt;
  }

  /// `affine`, then `dense`.
  [[nodiscard]] std::optional<Node> fold_before(const Node& dense, const Affine& affine) const {
    const Product& shape = dense.product;
    const auto first = [&](std::size_t group, std::size_t position) {
      return shape.first_input(group, position);
    };
    const std::optional<Affine> shared = at_each_position(affine, shape, shape.depth, first);
    return shared ? fold_inputs(dense, *shared) : std::nullopt;
  }

 private:
  /// `affine` is [group][column].
  [[nodiscard]] std::optional<Node> fold_outputs(Node dense, const Affine& affine) const {
    if (affine.scales()) {
      // Rounding the weights anew is an error relative to the sum before its mean is taken off.
      if (rounds_coarsely_ && !all_small(affine.shift)) return std::nullopt;
      if (!rescale(dense, [&](std::size_t output, std::size_t /*input*/) { return affine.scale[output]; }))
        return std::nullopt;
    }
    std::vector<double> bias = bias_of(dense);
    for (std::size_t i = 0; i < bias.size(); ++i) bias[i] = affine.scale[i] * bias[i] + affine.shift[i];
    return with_bias(std::move(dense), bias);
  }

  /// `affine` is [group][k]. A shift without a scale stays: nothing says how large it is beside the data.
  [[nodiscard]] std::optional<Node> fold_inputs(Node dense, const Affine& affine) const {
    if (!affine.scales() || !all_small(affine.shift)) return std::nullopt;
    std::vector<double> bias = bias_of(dense);
    std::vector<double> term_sizes(bias.size());
    std::vector<double> row(dense.product.depth);
    const auto first = [&](std::size_t output) { return output / dense.product.columns * row.size(); };
    for (std::size_t output = 0; output < bias.size(); ++output) {
      read_elements(dense.numbers.elements().slice(output * row.size(), row.size()), row.data());
      const double* shifts = &affine.shift[first(output)];
      double squares = 0;
      for (std::size_t i = 0; i < row.size(); ++i) {
        const double term = row[i] * shifts[i];
        bias[output] += term;
        squares += term * term;
      }
      term_sizes[output] = std::sqrt(squares);
    }
    if (!all_small(term_sizes)) return std::nullopt;
    if (!rescale(dense,
                 [&](std::size_t output, std::size_t input) { return affine.scale[first(output) + input]; }))
      return std::nullopt;
    return with_bias(std::move(dense), bias);
  }

  [[nodiscard]] bool all_small(const std::vector<double>& shifts) const {
    return std::all_of(shifts.begin(), shifts.end(),
                       [&](double x) { return std::abs(x) <= limits_.largest_shift; });
  }

  static std::vector<double> bias_of(const Node& dense) {
    const std::size_t count = dense.product.groups * dense.product.columns;
    return dense.bias.empty() ? std::vector<double>(count) : dense.bias.to_vector();
  }

  [[nodiscard]] std::optional<Node> with_bias(Node dense, const std::vector<double>& bias) const {
    if (!std::all_of(bias.begin(), bias.end(), [&](double x) { return limits_.holds(x); }))
      return std::nullopt;
    dense.bias = Numbers{elements_of(bias), type_};
    return dense;
  }

  /// Multiplies each weight by its `factor`. Fails if one would overflow, or lose bits to underflow.
  template <class Factor>
  bool rescale(Node& dense, const Factor& factor) const {
    const ConstElements source = dense.numbers.elements();
    auto bytes = std::make_shared<std::vector<std::byte>>(source.size * size_of(type_));
    const Elements target{bytes->data(), source.size, type_};
    std::vector<double> row(dense.product.depth);
    for (std::size_t output = 0; output < source.size / row.size(); ++output) {
      read_elements(source.slice(output * row.size(), row.size()), row.data());
      for (std::size_t input = 0; input < row.size(); ++input) {
        const double before = std::abs(row[input]);
        const double after = std::abs(row[input] *= factor(output, input));
        if (!limits_.holds(after) || (after < before && after < limits_.smallest_normal)) return false;
      }
      write_elements(row.data(), target.slice(output * row.size(), row.size()));
    }
    dense.numbers = Numbers{as_const(target), bytes};
    return true;
  }

  PrecisionLimits limits_;
  ElementType type_;
  bool rounds_coarsely_;
};

}  // namespace lamina::detail
