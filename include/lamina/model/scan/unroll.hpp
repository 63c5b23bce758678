// Scans written out step by step, for code that takes none.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/rebuild.hpp>

namespace lamina::detail {

/// The steps share their weights and constants.
class ScanUnroller {
 public:
  ScanUnroller(Graph& graph, const Node& node, std::vector<ValueId> operands)
      : graph_(&graph), node_(&node), operands_(std::move(operands)), terms_(node.scan.terms.size()) {}

  ValueId run() && {
    const Scan& scan = node_->scan;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (is_fixed(scan.terms[i])) terms_[i] = fetch(scan.terms[i], 0);
    }
    for (const ScanState& state : scan.states) states_.push_back(terms_[state.initial]);
    std::vector<ValueId> parts(scan.width() / scan.units);
    for (std::size_t taken = 0; taken < scan.steps; ++taken) {
      const std::size_t step = scan.step_after(taken);
      add_step(step);
      for (std::size_t i = 0; i < states_.size(); ++i) {
        states_[i] = of_all_units(terms_[scan.states[i].next]);
        const ScanState::Kept kept = scan.states[i].kept;
        if (kept == ScanState::Kept::none) continue;
        parts[scan.first_column(i) / scan.units + (kept == ScanState::Kept::all ? step : 0)] = states_[i];
      }
    }
    return graph_->concat(std::move(parts));
  }

 private:
  static bool is_fixed(const ScanTerm& term) {
    return term.type == ScanTerm::Type::number || (term.type == ScanTerm::Type::read && term.step == 0);
  }

  ValueId fetch(const ScanTerm& term, std::size_t step) {
    const std::size_t width = term.broadcast ? 1 : node_->scan.units;
    if (term.type == ScanTerm::Type::number) return graph_->constant(run_of(node_->bias, term.first, width));
    return graph_->slice(operands_[term.index], term.first + step * term.step, width);
  }

  ValueId of_all_units(ValueId value) {
    const std::size_t units = node_->scan.units;
    return (*graph_)[value].width == units ? value : graph_->select(value, std::vector<std::uint32_t>(units));
  }

  void add_step(std::size_t step) {
    const std::vector<Scan::Phase> phases = node_->scan.phases();
    auto phase = phases.begin();
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const ScanTerm& term = node_->scan.terms[i];
      if (phase != phases.end() && phase->first_term == i) add_products(*phase++);
      if (term.type == ScanTerm::Type::state) terms_[i] = states_[term.index];
      if (term.type == ScanTerm::Type::read && !is_fixed(term)) terms_[i] = fetch(term, step);
      if (term.type == ScanTerm::Type::function) terms_[i] = apply(term);
    }
  }

  void add_products(const Scan::Phase& phase) {
    const std::size_t units = node_->scan.units;
    const Numbers weights =
        run_of(node_->numbers, phase.first_matrix * units * units, phase.matrices * units * units);
    const ValueId sums = graph_->dense(of_all_units(terms_[phase.operand]), phase.matrices * units, weights);
    for (std::size_t i = 0; i < phase.matrices; ++i)
      terms_[phase.first_term + i] = graph_->slice(sums, i * units, units);
  }

  ValueId apply(const ScanTerm& term) {
    std::vector<ValueId> operands;
    operands.reserve(term.operands.size());
    for (const std::size_t operand : term.operands) operands.push_back(terms_[operand]);
    if (term.function == Function::where) operands[0] = graph_->map(Function::to_integer, {operands[0]});
    return graph_->map(term.function, std::move(operands));
  }

  Graph* graph_;
  const Node* node_;
  std::vector<ValueId> operands_;
  std::vector<ValueId> terms_;
  std::vector<ValueId> states_;
};

inline Graph with_unrolled_scans(const Graph& graph) {
  const auto is_scan = [](const Node& node) { return node.operation == Operation::scan; };
  if (std::none_of(graph.nodes().begin(), graph.nodes().end(), is_scan)) return graph;
  return rebuild(graph, [&](Graph& target, const Node& node, std::vector<ValueId> operands) {
    return is_scan(node) ? ScanUnroller{target, node, std::move(operands)}.run()
                         : target.copy(node, std::move(operands));
  });
}

}  // namespace lamina::detail
