// Rewrites that look only at a node and what it reads, and so can be made while the graph is copied.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <lamina/model/fold.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/precision_limits.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/simplify/activations.hpp>
#include <lamina/model/simplify/norms.hpp>

namespace lamina::detail {

inline std::string fingerprint(const Scan& scan) {
  std::string key = cat('/', scan.steps, ' ', scan.reversed);
  for (const ScanTerm& term : scan.terms) {
    key += cat('/', static_cast<int>(term.type), ' ', static_cast<int>(term.function), ' ', term.index, ' ',
               term.first, ' ', term.step, ' ', term.broadcast);
    for (const std::size_t operand : term.operands) key += cat(' ', operand);
  }
  for (const ScanState& state : scan.states)
    key += cat('/', state.initial, ' ', state.next, ' ', static_cast<int>(state.kept));
  return key;
}

/// Equal for two nodes of one graph only if they compute the same. Weights are compared by their id.
inline std::string fingerprint(const Node& node) {
  std::string key = cat(static_cast<int>(node.operation), ' ', static_cast<int>(node.function), ' ',
                        static_cast<int>(node.reduction), ' ', node.logarithm, node.centered, node.wide,
                        node.span, ' ', node.epsilon, ' ', node.width, ' ', name_of(node.numbers.type()));
  for (const ValueId operand : node.operands) key += cat(' ', operand);
  if (const Product& shape = node.product; !shape.is_plain())
    key += cat('/', shape.positions, ' ', shape.step, ' ', shape.groups, ' ', shape.group_step);
  if (const MatMul& shape = node.matmul; node.operation == Operation::matmul) {
    key += cat('/', shape.rows, ' ', shape.depth, ' ', shape.columns);
    for (const MatMul::Side& side : {shape.left, shape.right})
      key += cat(' ', side.first, ' ', side.matrix_step, ' ', side.line_step, ' ', side.term_step);
  }
  if (node.operation == Operation::scan) key += fingerprint(node.scan);
  const bool by_content = node.operation == Operation::constant;
  key += by_content ? ":" : cat('@', node.numbers.id, '@', node.bias.id, ':');
  const ConstElements content = by_content ? node.numbers.elements() : elements_of(node.columns);
  if (content.size != 0) key.append(reinterpret_cast<const char*>(content.data), content.bytes());
  return key;
}

/// What is kept from one node to the next.
struct RewriteState {
  std::unordered_map<std::string, ValueId> fingerprints;
  /// The numbers whose values led to a rewrite. It would not hold for others.
  std::vector<Numbers> pinned;
};

/// Adds nodes to a graph, each in its simplest form and only once.
class LocalRewriter {
 public:
  /// With `wide`, the nodes that it makes are.
  LocalRewriter(Graph& graph, RewriteState& state, ElementType precision, bool wide)
      : graph_(&graph),
        state_(&state),
        precision_(precision),
        tolerance_(PrecisionLimits::of(precision).tolerance),
        wide_(wide) {}

  ValueId add(Node node) {
    if (const auto numbers = folded(node)) return constant(*numbers);
    if (node.operation == Operation::map) return add_map(std::move(node));
    if (node.operation == Operation::select) return add_select(std::move(node));
    if (node.operation == Operation::concat) return add_concat(std::move(node));
    return intern(std::move(node));
  }

 private:
  [[nodiscard]] const Node& at(ValueId value) const { return (*graph_)[value]; }

  void pin(const Node& node) { state_->pinned.insert(state_->pinned.end(), {node.numbers, node.bias}); }

  void pin_constant_operands(const Node& node) {
    for (const ValueId operand : node.operands) {
      if (at(operand).operation == Operation::constant) pin(at(operand));
    }
  }

  /// `node` ends a formula that reads only `variable` and constants.
  void pin_formula(const Node& node, ValueId variable) {
    pin(node);
    for (const ValueId operand : node.operands) {
      if (operand != variable) pin_formula(at(operand), variable);
    }
  }

  ValueId intern(Node node) {
    node.wide = wide_ && node.operation != Operation::constant;
    const auto [place, is_new] = state_->fingerprints.emplace(fingerprint(node), graph_->size());
    if (!is_new &&
        graph_->find_parameter(node.numbers).value_or(Parameter::none) != at(place->second).numbers.id) {
      pin(node);
      pin(at(place->second));
    }
    std::vector<ValueId> operands = node.operands;
    return is_new ? graph_->copy(std::move(node), std::move(operands)) : place->second;
  }

  ValueId constant(const Numbers& row) {
    return intern(
        {.operation = Operation::constant, .width = row.size(), .kind = kind_of(row.type()), .numbers = row});
  }

  ValueId apply(Function function, std::vector<ValueId> operands) {
    const std::size_t width = at(operands.front()).width;
    return add(
        {.operation = Operation::map, .operands = std::move(operands), .width = width, .function = function});
  }

  /// The node's numbers, if its operands are constants.
  std::optional<Numbers> folded(const Node& node) {
    const auto is_constant = [&](ValueId operand) { return at(operand).operation == Operation::constant; };
    if (node.operands.empty() || !std::all_of(node.operands.begin(), node.operands.end(), is_constant))
      return std::nullopt;
    pin(node);
    pin_constant_operands(node);
    if (node.operation == Operation::select) return picked(at(node.operands[0]).numbers, node.columns);
    Graph scratch;
    std::vector<ValueId> operands = node.operands;
    for (ValueId& operand : operands) operand = scratch.constant(at(operand).numbers);
    const ValueId result = scratch.copy(node, std::move(operands));
    try {
      return fold(scratch, result, node.kind == Kind::real ? ElementType::float64 : ElementType::int64);
    } catch (const ArgumentError&) {
      return std::nullopt;  // an index out of range, which is for a run to report
    }
  }

  /// A value of width 1 that equals every column of `value`, or else `value`.
  ValueId narrowed(ValueId value) {
    const Node& node = at(value);
    if (node.operation == Operation::select && at(node.operands[0]).width == 1) return node.operands[0];
    if (node.operation != Operation::constant || node.width == 1) return value;
    const ConstElements row = node.numbers.elements();
    const ConstElements rest = row.slice(1, row.size - 1);
    if (std::memcmp(row.data, rest.data, rest.bytes()) != 0) return value;
    pin(node);
    return constant(Numbers{row.slice(0, 1)});
  }

  ValueId add_map(Node node) {
    std::vector<ValueId> narrow = node.operands;
    for (ValueId& operand : narrow) operand = narrowed(operand);
    const auto keeps_width = [&](ValueId operand) { return at(operand).width == node.width; };
    if (std::any_of(narrow.begin(), narrow.end(), keeps_width)) node.operands = std::move(narrow);

    if (changes_nothing(node)) return node.operands[0];
    if (const auto cheaper = without_scalar(node)) {
      pin_constant_operands(node);
      return *cheaper;
    }
    return add_formula(std::move(node));
  }

  /// One node for the formula that `node` ends, if that is known.
  ValueId add_formula(Node node) {
    if (const auto softplus = match_guarded_softplus(*graph_, node, tolerance_)) {
      pin_formula(node, node.operands[1]);
      return *softplus;
    }
    if (auto norm = match_norm(*graph_, node)) {
      pin_formula(node, norm->operands[0]);
      return intern(std::move(*norm));
    }
    const ValueId value = intern(std::move(node));
    const auto activation = match_gated_activation(*graph_, value, tolerance_);
    if (!activation) return value;
    pin_formula(at(value), activation->operand);
    return apply(activation->function, {activation->operand});
  }

  /// Inputs are stored in the network's precision, and the rest is computed in float at least.
  [[nodiscard]] bool changes_nothing(const Node& map) const {
    const std::optional<ElementType> rounding = rounding_of(map);
    if (!rounding) return map.function == Function::identity;
    const bool is_stored = at(map.operands[0]).operation == Operation::input;
    return *rounding >= precision_ && (is_stored || *rounding == ElementType::float32);
  }

  /// A cheaper form of a function of two operands, one of which is a particular number.
  std::optional<ValueId> without_scalar(const Node& node) {
    if (node.operands.size() != 2) return std::nullopt;
    const Function function = node.function;
    const ValueId x = node.operands[0];
    const ValueId y = node.operands[1];
    const std::optional<double> left = scalar_of(at(x));
    const std::optional<double> right = scalar_of(at(y));
    if (function == Function::add || function == Function::multiply) {
      const double neutral = function == Function::add ? 0 : 1;
      if (left == neutral || right == neutral) return right == neutral ? x : y;
    }
    if ((function == Function::subtract && right == 0) || (function == Function::divide && right == 1))
      return x;
    if (function == Function::divide && left == 1) return apply(Function::reciprocal, {y});
    if (function == Function::maximum && right == 0) return apply(Function::relu, {x});
    return function == Function::pow && right ? power(x, *right) : std::nullopt;
  }

  std::optional<ValueId> power(ValueId x, double exponent) {
    const double size = std::abs(exponent);
    if (size != 0.5 && size != 1 && size != 2 && size != 3 && size != 4) return std::nullopt;
    ValueId result = size == 0.5 ? apply(Function::sqrt, {x}) : x;
    for (int factors = 1; factors < size; ++factors) result = apply(Function::multiply, {result, x});
    return exponent < 0 ? apply(Function::reciprocal, {result}) : result;
  }

  /// Makes `select` read from the one part of a concatenation that holds all its columns, if one does.
  bool enter_part(Node& select, const Node& concat) const {
    constexpr std::size_t most_parts = 256;  // keeps many selections from one long concatenation linear
    if (concat.operands.size() > most_parts) return false;
    const auto [lowest, highest] = std::minmax_element(select.columns.begin(), select.columns.end());
    for (std::size_t first = 0; const ValueId part : concat.operands) {
      if (*lowest >= first && *highest < first + at(part).width) {
        for (std::uint32_t& column : select.columns) column -= static_cast<std::uint32_t>(first);
        select.operands = {part};
        return true;
      }
      first += at(part).width;
    }
    return false;
  }

  ValueId add_select(Node node) {
    constexpr int most_steps = 8;
    for (int step = 0; step < most_steps; ++step) {
      const Node& source = at(node.operands[0]);
      if (source.operation == Operation::select) {
        for (std::uint32_t& column : node.columns) column = source.columns[column];
        node.operands = source.operands;
      } else if (source.operation != Operation::concat || !enter_part(node, source)) {
        break;
      }
    }
    if (const auto numbers = folded(node)) return constant(*numbers);
    return selects_all(node.columns, at(node.operands[0]).width) ? node.operands[0] : intern(std::move(node));
  }

  /// Selections from one value, side by side, are one selection.
  ValueId add_concat(Node node) {
    if (node.operands.size() == 1) return node.operands[0];
    Node merged{.operation = Operation::select,
                .operands = at(node.operands[0]).operands,
                .width = node.width,
                .kind = node.kind};
    for (const ValueId part : node.operands) {
      if (at(part).operation != Operation::select || at(part).operands != merged.operands)
        return intern(std::move(node));
      merged.columns.insert(merged.columns.end(), at(part).columns.begin(), at(part).columns.end());
    }
    return add_select(std::move(merged));
  }

  Graph* graph_;
  RewriteState* state_;
  ElementType precision_;
  double tolerance_;
  bool wide_;
};

inline Graph rewrite_locally(const Graph& graph, ElementType precision, RewriteState& state) {
  return rebuild(graph, [&](Graph& target, Node node, std::vector<ValueId> operands) {
    node.operands = std::move(operands);
    const bool wide = node.wide && precision == ElementType::float16;
    return LocalRewriter{target, state, precision, wide}.add(std::move(node));
  });
}

}  // namespace lamina::detail
