// Scans written out step by step, for code that takes none.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/model/rebuild.hpp>

namespace lamina::detail {

/// For each term, how many terms and states read it.
inline std::vector<std::size_t> count_readers(const Scan& scan) {
  std::vector<std::size_t> readers(scan.terms.size());
  for (const ScanTerm& term : scan.terms) {
    for (const std::size_t operand : term.operands) ++readers[operand];
  }
  for (const ScanState& state : scan.states) {
    ++readers[state.initial];
    ++readers[state.next];
  }
  return readers;
}

/// Removes each addition of numbers to a product that nothing else reads. Returns where the numbers start, by
/// the product's term.
inline std::map<std::size_t, std::size_t> take_out_biases(Scan& scan) {
  const std::vector<std::size_t> readers = count_readers(scan);
  std::map<std::size_t, std::size_t> biases;
  for (ScanTerm& sum : scan.terms) {
    if (sum.type != ScanTerm::Type::function || sum.function != Function::add) continue;
    const std::size_t side = scan.terms[sum.operands[0]].type == ScanTerm::Type::product ? 0 : 1;
    const std::size_t product = sum.operands[side];
    const ScanTerm& added = scan.terms[sum.operands[1 - side]];
    if (scan.terms[product].type != ScanTerm::Type::product || readers[product] != 1 ||
        added.type != ScanTerm::Type::number || added.broadcast)
      continue;
    biases[product] = added.first;
    sum = {.type = ScanTerm::Type::function, .function = Function::identity, .operands = {product}};
  }
  return biases;
}

/// The steps share their weights and constants. Layers get their biases back, or training would take those
/// for fixed constants.
class ScanUnroller {
 public:
  ScanUnroller(Graph& graph, const Node& node, std::vector<ValueId> operands)
      : graph_(&graph),
        node_(&node),
        scan_(node.scan),
        biases_(take_out_biases(scan_)),
        operands_(std::move(operands)),
        terms_(scan_.terms.size()) {}

  ValueId run() && {
    const std::vector<std::size_t> readers = count_readers(scan_);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (is_fixed(scan_.terms[i]) && readers[i] != 0) terms_[i] = fetch(scan_.terms[i], 0);
    }
    for (const ScanState& state : scan_.states) states_.push_back(terms_[state.initial]);
    std::vector<ValueId> parts(scan_.width() / scan_.units);
    for (std::size_t taken = 0; taken < scan_.steps; ++taken) {
      const std::size_t step = scan_.step_after(taken);
      add_step(step);
      for (std::size_t i = 0; i < states_.size(); ++i) {
        states_[i] = of_all_units(terms_[scan_.states[i].next]);
        const ScanState::Kept kept = scan_.states[i].kept;
        if (kept == ScanState::Kept::none) continue;
        parts[scan_.first_column(i) / scan_.units + (kept == ScanState::Kept::all ? step : 0)] = states_[i];
      }
    }
    return graph_->concat(std::move(parts));
  }

 private:
  static bool is_fixed(const ScanTerm& term) {
    return term.type == ScanTerm::Type::number || (term.type == ScanTerm::Type::read && term.step == 0);
  }

  ValueId fetch(const ScanTerm& term, std::size_t step) {
    const std::size_t width = term.broadcast ? 1 : scan_.units;
    if (term.type == ScanTerm::Type::number) return graph_->constant(run_of(node_->bias, term.first, width));
    return graph_->slice(operands_[term.index], term.first + step * term.step, width);
  }

  ValueId of_all_units(ValueId value) {
    const std::size_t units = scan_.units;
    return (*graph_)[value].width == units ? value : graph_->select(value, std::vector<std::uint32_t>(units));
  }

  void add_step(std::size_t step) {
    const std::vector<Scan::Phase> phases = scan_.phases();
    auto phase = phases.begin();
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const ScanTerm& term = scan_.terms[i];
      if (phase != phases.end() && phase->first_term == i) add_products(*phase++);
      if (term.type == ScanTerm::Type::state) terms_[i] = states_[term.index];
      if (term.type == ScanTerm::Type::read && !is_fixed(term)) terms_[i] = fetch(term, step);
      if (term.type == ScanTerm::Type::function) terms_[i] = apply(term);
    }
  }

  [[nodiscard]] std::optional<std::size_t> bias_of(std::size_t product) const {
    const auto found = biases_.find(product);
    return found == biases_.end() ? std::nullopt : std::optional{found->second};
  }

  /// One layer for each run of products that have no biases, or consecutive ones.
  void add_products(const Scan::Phase& phase) {
    const std::size_t end = phase.first_term + phase.matrices;
    for (std::size_t first = phase.first_term, next = first + 1; first < end; ++next) {
      std::optional<std::size_t> following = bias_of(next - 1);
      if (following) *following += scan_.units;
      if (next < end && bias_of(next) == following) continue;
      add_layer(first, next - first, of_all_units(terms_[phase.operand]));
      first = next;
    }
  }

  void add_layer(std::size_t first_product, std::size_t products, ValueId x) {
    const std::size_t units = scan_.units;
    const std::size_t columns = products * units;
    const Numbers weights =
        run_of(node_->numbers, scan_.terms[first_product].index * units * units, columns * units);
    const std::optional<std::size_t> bias = bias_of(first_product);
    const ValueId sums =
        graph_->dense(x, columns, weights, bias ? run_of(node_->bias, *bias, columns) : Numbers{});
    for (std::size_t i = 0; i < products; ++i)
      terms_[first_product + i] = graph_->slice(sums, i * units, units);
  }

  ValueId apply(const ScanTerm& term) {
    if (term.function == Function::identity) return terms_[term.operands.front()];
    std::vector<ValueId> operands;
    operands.reserve(term.operands.size());
    for (const std::size_t operand : term.operands) operands.push_back(terms_[operand]);
    if (term.function == Function::where) operands[0] = graph_->map(Function::to_integer, {operands[0]});
    return graph_->map(term.function, std::move(operands));
  }

  Graph* graph_;
  const Node* node_;
  Scan scan_;
  std::map<std::size_t, std::size_t> biases_;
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
