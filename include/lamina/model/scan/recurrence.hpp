// Running the graph of one step along a sequence.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/model/layer_options.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/scan/cell.hpp>
#include <lamina/model/stacker.hpp>

namespace lamina::detail {

inline constexpr std::size_t max_steps = std::size_t{1} << 16U;

struct Recurrence : ScanOptions {
  /// Its last inputs are the states, and its outputs are their next values.
  Graph step;
  /// For each input of the step: a sequence [steps][width], a value for all steps, or a state's first value.
  std::vector<ValueId> operands;

  [[nodiscard]] std::size_t first_state() const { return step.inputs().size() - step.outputs().size(); }
  [[nodiscard]] bool is_sequence(const Graph& graph, std::size_t input) const {
    return graph[operands[input]].width != step.inputs()[input].width;
  }
};

inline void require_fit(const Graph& graph, const Recurrence& loop) {
  const std::vector<Port>& inputs = loop.step.inputs();
  if (loop.steps == 0 || loop.steps > max_steps)
    throw ModelError(cat("a scan got ", loop.steps, " steps; pass from 1 to ", max_steps));
  require_ports(loop.step);
  if (loop.operands.size() != inputs.size() || loop.step.outputs().size() > inputs.size()) {
    throw ModelError(
        cat("a step with the inputs ", quoted_names(inputs), " and the outputs ",
            quoted_names(loop.step.outputs()), " got ", loop.operands.size(),
            " values; pass one for each input, and end the inputs with a state for each output"));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Node& given = graph[loop.operands[i]];
    const bool is_state = i >= loop.first_state();
    const std::size_t width = inputs[i].width;
    const std::string_view kind = is_real(inputs[i].type) ? " reals" : " integers";
    if (given.kind != kind_of(inputs[i].type) ||
        (given.width != width && (is_state || given.width != width * loop.steps))) {
      throw ModelError(cat("the step's input \"", inputs[i].name,
                           "\" got another kind or width of value; pass ", width, kind,
                           is_state ? "" : cat(", or that many for each of ", loop.steps, " steps")));
    }
    if (!is_state) continue;
    const Port& next = loop.step.outputs()[i - loop.first_state()];
    if (next.width != width || kind_of(next.type) != given.kind) {
      throw ModelError(cat("the step's output \"", next.name, "\" is the next value of its input \"",
                           inputs[i].name, "\"; make it ", width, kind));
    }
  }
}

/// Computes what the cell reads for all steps at once, and returns the operands of its node.
inline std::vector<ValueId> add_operands(Graph& graph, const Recurrence& loop, Cell& cell) {
  std::vector<Stacked> inputs;
  for (std::size_t i = 0; i < loop.first_state(); ++i)
    inputs.push_back({loop.operands[i], !loop.is_sequence(graph, i)});
  const std::vector<Stacked> moved =
      add_stacked(graph, std::vector(loop.steps, &loop.step), inputs, cell.reads);
  for (ScanTerm& term : cell.scan.terms) {
    if (term.type == ScanTerm::Type::read && moved[cell.reads[term.index]].shared) term.step = 0;
  }
  std::vector<ValueId> operands;
  for (const ValueId read : cell.reads) {
    const ValueId value = moved[read].value;
    // An integer is a condition, and every one but 0 stays so as a real.
    const bool is_real = graph[value].kind == Kind::real;
    operands.push_back(is_real ? value : graph.map(Function::to_real, {graph.map(Function::sign, {value})}));
  }
  for (std::size_t i = 0; i < cell.scan.states.size(); ++i) {
    const ValueId initial = loop.operands[loop.first_state() + i];
    if (graph[initial].operation == Operation::constant && !operands.empty()) {
      cell.scan.states[i].initial =
          cell.add({ScanTerm::Type::number, 0, cell.add_numbers(graph[initial].numbers)});
    } else {
      cell.scan.states[i].initial = cell.add({ScanTerm::Type::read, operands.size()});
      operands.push_back(initial);
    }
  }
  return operands;
}

/// Each state after every step, as [steps][width], from one scan node. Nothing if the step does not fit one.
inline std::optional<std::vector<ValueId>> add_scan(Graph& graph, const Recurrence& loop) {
  std::optional<Cell> cell = CellBuilder{loop.step}.run();
  if (!cell) return std::nullopt;
  std::vector<ValueId> operands = add_operands(graph, loop, *cell);
  Scan& scan = cell->scan;
  scan.steps = loop.steps;
  scan.reversed = loop.reversed;
  const Numbers matrices = joined_numbers(cell->matrices);
  const Numbers numbers = joined_numbers(cell->numbers);
  const Node node{.operation = Operation::scan,
                  .width = scan.width(),
                  .numbers = matrices,
                  .bias = numbers,
                  .product = {scan.units, matrices.size() / scan.units},
                  .scan = scan};
  const ValueId result = graph.copy(node, std::move(operands));
  std::vector<ValueId> states;
  for (std::size_t i = 0; i < scan.states.size(); ++i)
    states.push_back(graph.slice(result, scan.first_column(i), scan.steps * scan.units));
  return states;
}

/// The same, from a copy of the step for each.
inline std::vector<ValueId> add_steps(Graph& graph, const Recurrence& loop) {
  std::vector<ValueId> operands = loop.operands;
  std::vector<std::vector<ValueId>> history(loop.step.outputs().size(), std::vector<ValueId>(loop.steps));
  for (std::size_t taken = 0; taken < loop.steps; ++taken) {
    const std::size_t step = loop.reversed ? loop.steps - 1 - taken : taken;
    for (std::size_t i = 0; i < loop.first_state(); ++i) {
      const std::size_t width = loop.step.inputs()[i].width;
      if (loop.is_sequence(graph, i)) operands[i] = graph.slice(loop.operands[i], step * width, width);
    }
    const std::vector<ValueId> next = embed(graph, loop.step, operands);
    for (std::size_t i = 0; i < next.size(); ++i)
      history[i][step] = operands[loop.first_state() + i] = next[i];
  }
  std::vector<ValueId> states;
  states.reserve(history.size());
  for (std::vector<ValueId>& parts : history) states.push_back(graph.concat(std::move(parts)));
  return states;
}

inline std::vector<ValueId> add_recurrence(Graph& graph, const Recurrence& loop) {
  require_fit(graph, loop);
  const std::optional<std::vector<ValueId>> states = loop.steps > 1 ? add_scan(graph, loop) : std::nullopt;
  return states ? *states : add_steps(graph, loop);
}

}  // namespace lamina::detail
