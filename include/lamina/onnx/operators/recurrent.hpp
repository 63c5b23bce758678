// LSTM, GRU and RNN: one product for the inputs of all steps, and a scan for each direction.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/scan/recurrence.hpp>
#include <lamina/onnx/operators/recurrent_cell.hpp>

namespace lamina::detail::onnx {

struct CellKind {
  Tensors (*step)(const Cell& cell, const Tensor& from_input, const Tensors& states);
  std::size_t states;
  Names default_functions;
};

/// While it lives, tensors are computed in a new graph.
class InnerGraph {
 public:
  explicit InnerGraph(Workspace& workspace)
      : workspace_(&workspace),
        outer_(std::exchange(workspace.graph, {})),
        outer_types_(std::exchange(workspace.types, {})) {}
  InnerGraph(const InnerGraph&) = delete;
  InnerGraph& operator=(const InnerGraph&) = delete;
  ~InnerGraph() {
    workspace_->graph = std::move(outer_);
    workspace_->types = std::move(outer_types_);
  }

  /// Of shape [1, the last length of `like`].
  Tensor input(const Tensor& like) {
    Graph& graph = workspace_->graph;
    const std::size_t width = like.shape.back();
    const ValueId value = graph.input({cat(graph.inputs().size()), width, like.type});
    return {{{1, width}}, workspace_, like.type, value};
  }

  Graph finish(const Tensors& outputs) {
    Graph& graph = workspace_->graph;
    for (const Tensor& x : outputs)
      graph.output({cat(graph.outputs().size()), 0, x.type}, value_in(graph, x));
    return std::move(graph);
  }

 private:
  Workspace* workspace_;
  Graph outer_;
  std::vector<ElementType> outer_types_;
};

/// `x` for each of the `sequences`, whose first axis they lie on.
inline Tensor for_each_sequence(const Tensor& x, const Tensor& sequences) {
  const Layout wanted = splice(sequences, 1, sequences.rank(), {{x.shape.begin() + 1, x.shape.end()}});
  Tensors both{x, sequences.with_layout(wanted)};
  if (broadcast(both).shape != wanted.shape)
    throw ModelError(cat(shape_text(x), " does not fit sequences of shape ", shape_text(sequences)));
  return expand(both.front(), wanted);
}

/// Whether each step lies within its sequence, as [sequences, steps, 1]. Nothing if all do.
inline std::optional<Tensor> steps_within_lengths(Call& call, const Tensor& sequences) {
  if (!call.has(4)) return std::nullopt;
  const Tensor& lengths = call[4];
  const std::size_t steps = sequences.shape[1];
  if (lengths.rank() != 1 || is_real(lengths.type))
    throw ModelError(
        cat("its lengths have shape ", shape_text(lengths), " and should be a list of integers"));
  if (lengths.is_constant() &&
      lengths.numbers.to_vector<std::int64_t>() == Integers(lengths.size(), static_cast<std::int64_t>(steps)))
    return std::nullopt;
  const Indices places = counting(0, steps);
  const Tensor step = constant(call.workspace(), Integers(places.begin(), places.end()), {1, steps, 1});
  return map(Function::less, {step, for_each_sequence(pad_rank(lengths, 3), sequences)});
}

/// The operands are the inputs' sums, whether each step counts if some may not, and the states.
inline Graph step_graph(const Cell& cell, const CellKind& kind, const Tensors& operands) {
  if (cell.call().has(7) && cell.call()[7].has_rows())
    throw Unsupported("its peepholes are not constant; export them as an initializer");
  InnerGraph inner{cell.call().workspace()};
  Tensors inputs;
  for (const Tensor& operand : operands) inputs.push_back(inner.input(operand));
  const Tensors states(inputs.end() - static_cast<std::ptrdiff_t>(kind.states), inputs.end());
  Tensors next = kind.step(cell, inputs.front(), states);
  if (inputs.size() > kind.states + 1) {
    for (std::size_t i = 0; i < next.size(); ++i) next[i] = where(inputs[1], next[i], states[i]);
  }
  return inner.finish(next);
}

/// Every state after every step, as [sequences, states, steps, hidden].
inline Tensor scan_sequences(const Tensors& operands, Recurrence loop, std::size_t hidden) {
  const Tensor& sums = operands.front();
  const std::size_t count = sums.shape[0];
  const Layout layout = splice(sums, 1, 3, {{loop.step.outputs().size(), loop.steps, hidden}});
  sums.workspace->spend(layout.size());
  sums.workspace->spend_on_nodes(count * loop.step.size());
  return compute(operands, layout, sums.type, [&](Graph& graph, const Values& values) {
    Values parts;
    for (std::size_t sequence = 0; sequence < count; ++sequence) {
      loop.operands = values;
      for (ValueId& value : loop.operands) {
        const std::size_t width = graph[value].width / count;
        if (count > 1) value = graph.slice(value, sequence * width, width);
      }
      for (const ValueId state : add_recurrence(graph, loop)) parts.push_back(state);
    }
    return graph.concat(std::move(parts));
  });
}

/// For `x` of [sequences, steps, features]: the output as [sequences, steps, hidden], and the last states as
/// [sequences, hidden]. Past its length a sequence keeps its states, so a reversed one starts at its own end.
inline Tensors run_direction(const Cell& cell, const CellKind& kind, const Tensor& x, bool reversed) {
  const std::size_t steps = x.shape[1];
  const std::optional<Tensor> counts = steps_within_lengths(cell.call(), x);
  Tensors states;
  for (std::size_t i = 0; i < kind.states; ++i) states.push_back(cell.state(5 + i));
  if (steps == 1 && !counts) {
    Tensors results = kind.step(cell, cell.from_input(squeeze(x, 1)), states);
    results.insert(results.begin(), unsqueeze(results.front(), 1));
    return results;
  }
  Tensors operands{cell.from_input(x)};
  if (counts) operands.push_back(*counts);
  for (const Tensor& state : states) operands.push_back(for_each_sequence(state, x));
  const Tensor all =
      scan_sequences(operands, {{steps, reversed}, step_graph(cell, kind, operands), {}}, cell.hidden());
  const Tensor output = squeeze(slice(all, 1, 0, 1), 1);
  const Tensor last = squeeze(slice(all, 2, reversed ? 0 : steps - 1, 1), 2);
  Tensors results{counts ? where(*counts, output, scalar_like(output, 0)) : output};
  for (std::size_t i = 0; i < kind.states; ++i) results.push_back(squeeze(slice(last, 1, i, 1), 1));
  return results;
}

/// The input as [sequences, steps, features].
inline Tensor sequences_of(Call& call) {
  const Tensor& x = call[0];
  if (x.rank() != 3 || x.size() == 0)
    throw ModelError(
        cat("its input has shape ", shape_text(x), " and should have 3 axes, none of them empty"));
  const std::size_t time = call.flag("layout") ? 1 : 0;
  if (x.batch_axis == time && !call.workspace().single_example()) {
    throw Unsupported(
        cat("its steps lie on the axis of ", shape_text(x),
            " that was taken for the batch; export it with an axis for each, and give the number of steps "
            "with --shape or OnnxOptions::shapes"));
  }
  if (x.shape[time] > max_steps)
    throw Unsupported(
        cat("its sequence has ", x.shape[time], " steps; cut it into parts of at most ", max_steps));
  return transpose(free_axis(free_axis(x, time, "steps along"), 2, "sums over"), time, 1);
}

inline Tensors lower_recurrent(Call& call, const CellKind& kind) {
  const std::string_view direction = call.text("direction", "forward");
  if (!is_among(direction, {"forward", "reverse", "bidirectional"}))
    throw ModelError(
        cat("its direction ", in_quotes(direction), " is not forward, reverse or bidirectional"));
  const Tensor x = sequences_of(call);
  Tensors results = run_direction({call, 0, kind.default_functions}, kind, x, direction == "reverse");
  const Tensors backward = direction == "bidirectional"
                               ? run_direction({call, 1, kind.default_functions}, kind, x, /*reversed=*/true)
                               : Tensors{};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t axis = results[i].rank() - 1;
    results[i] = unsqueeze(results[i], axis);
    if (!backward.empty()) results[i] = concat({results[i], unsqueeze(backward[i], axis)}, axis);
    if (!call.flag("layout"))
      results[i] = transpose(results[i], i == 0 ? Indices{1, 2, 0, 3} : Indices{1, 0, 2});
  }
  return results;
}

/// With lengths that are known while loading. Keras reverses whole sequences with it.
inline Tensors lower_reverse_sequence(Call& call) {
  const Tensor& x = call[0];
  const std::size_t time = x.axis(call.integer("time_axis", 0));
  const std::size_t across = x.axis(call.integer("batch_axis", 1));
  if (!call[1].is_constant()) throw Unsupported("its lengths vary with the row; reverse whole sequences");
  const Integers lengths = call[1].numbers.to_vector<std::int64_t>();
  const auto reversed = [&](const Tensor& sequences, std::int64_t length) {
    if (length < 0 || std::cmp_greater(length, x.shape[time]) || time == across)
      throw ModelError(cat("it reverses ", length, " places of axis ", time, " of ", shape_text(x)));
    Indices places = counting(0, x.shape[time]);
    std::reverse(places.begin(), places.begin() + length);
    return pick(sequences, time, places);
  };
  if (!lengths.empty() && lengths == Integers(lengths.size(), lengths.front()))
    return {reversed(x, lengths.front())};
  if (lengths.empty() || std::cmp_not_equal(lengths.size(), x.lengths()[across]))
    throw ModelError(cat("it has ", lengths.size(), " lengths for ", shape_text(x)));
  Tensors parts;
  for (std::size_t i = 0; i < lengths.size(); ++i)
    parts.push_back(reversed(pick(x, across, {i}), lengths[i]));
  return {concat(parts, across)};
}

inline Tensors lower_gru(Call& call) { return lower_recurrent(call, {gru_step, 1, {"Sigmoid", "Tanh"}}); }
inline Tensors lower_lstm(Call& call) {
  return lower_recurrent(call, {lstm_step, 2, {"Sigmoid", "Tanh", "Tanh"}});
}
inline Tensors lower_rnn(Call& call) { return lower_recurrent(call, {rnn_step, 1, {"Tanh"}}); }

inline constexpr auto recurrent_operators = std::to_array<Operator>({
    {"GRU", lower_gru},
    {"LSTM", lower_lstm},
    {"RNN", lower_rnn},
    {"ReverseSequence", lower_reverse_sequence},
});

}  // namespace lamina::detail::onnx
