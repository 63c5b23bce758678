// A file gives each value a type of its own, and a Network stores all of them in one. This finds the
// narrowest that loses nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <lamina/model/exact_values.hpp>
#include <lamina/model/rebuild.hpp>

namespace lamina::detail::onnx {

/// The real type that each value needs: the narrower of what its numbers fit in, and of what its readers see.
/// So a float input that is only cast to half needs half, and so does a half result that is cast to float.
class NeededTypes {
 public:
  /// `computed_in` is as Workspace::types.
  NeededTypes(const Graph& graph, const std::vector<ElementType>& computed_in)
      : graph_(&graph),
        needed_(needed_values(graph)),
        fits_(computed_in),
        seen_(graph.size(), ElementType::float16) {
    fits_.resize(graph.size(), ElementType::float16);
    for (std::size_t i = 0; i < graph.inputs().size(); ++i)
      fits_[graph.input_values()[i]] = graph.inputs()[i].type;
    for (std::size_t i = 0; i < graph.outputs().size(); ++i) {
      const ValueId output = graph.output_values()[i];
      widen(seen_[output], graph.outputs()[i].type);
      if (graph[output].operation == Operation::constant) fits_[output] = graph.outputs()[i].type;
    }
    for (ValueId value = graph.size(); value-- > 0;) {
      if (needed_[value]) pass_to_operands(value);
    }
    for (ValueId value = 0; value < graph.size(); ++value) take_from_operands(value);
  }

  [[nodiscard]] ElementType of(ValueId value) const { return (std::min)(fits_[value], seen_[value]); }

  /// Arithmetic is in float at least, and a half network can store a value between its layers in float.
  [[nodiscard]] ElementType precision() const {
    ElementType widest = ElementType::float16;
    bool has_reals = false;
    for (ValueId value = 0; value < graph_->size(); ++value) {
      const Node& node = (*graph_)[value];
      if (!needed_[value]) continue;
      if (computes(node) && (multiplies_matrices(node) || fits_[value] == ElementType::float64))
        widen(widest, fits_[value]);
      if (node.kind != Kind::real) continue;
      has_reals = true;
      if (node.operation == Operation::input || of(value) == ElementType::float64) widen(widest, of(value));
    }
    for (const ValueId output : graph_->output_values()) {
      if ((*graph_)[output].kind == Kind::real) widen(widest, of(output));
    }
    return has_reals ? widest : ElementType::float32;
  }

 private:
  static void widen(ElementType& type, ElementType other) { type = (std::max)(type, other); }

  static bool computes(const Node& node) {
    return !node.operands.empty() && !is_rearrangement(node) && !rounding_of(node) &&
           node.operation != Operation::lookup && !is_map(node, Function::to_real);
  }

  void pass_to_operands(ValueId value) {
    const Node& node = (*graph_)[value];
    const ElementType seen = computes(node)
                                 ? fits_[value]
                                 : (std::min)(seen_[value], rounding_of(node).value_or(ElementType::float64));
    for (const ValueId operand : node.operands) widen(seen_[operand], seen);
  }

  void take_from_operands(ValueId value) {
    const Node& node = (*graph_)[value];
    if (const auto rounding = rounding_of(node))
      fits_[value] = (std::min)(*rounding, fits_[node.operands[0]]);
    if (!is_rearrangement(node)) return;
    fits_[value] = ElementType::float16;
    for (const ValueId operand : node.operands) widen(fits_[value], fits_[operand]);
  }

  const Graph* graph_;
  std::vector<bool> needed_;
  std::vector<ElementType> fits_;
  std::vector<ElementType> seen_;
};

/// The precision of `graph`. If that is half, the values that need float become wide.
inline ElementType settle_precision(Graph& graph, const std::vector<ElementType>& computed_in) {
  const NeededTypes types{graph, computed_in};
  const ElementType precision = types.precision();
  for (ValueId value = 0; value < graph.size(); ++value) {
    const Node& node = graph[value];
    if (node.kind == Kind::real && !node.operands.empty() && types.of(value) > precision)
      graph.mark_wide(value);
  }
  return precision;
}

/// A cast to a narrower type only loses digits, so it is kept only where a step depends on which it loses.
inline Graph without_idle_roundings(Graph graph) {
  mark_exact_values(graph);
  return rebuild(graph, [](Graph& target, Node node, std::vector<ValueId> operands) {
    const bool exact = std::exchange(node.exact, false);
    return rounding_of(node) && !exact ? operands[0] : target.copy(std::move(node), std::move(operands));
  });
}

}  // namespace lamina::detail::onnx
