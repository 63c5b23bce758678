// What each operation means: one node on one row, on the CPU, in double.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <lamina/model/graph.hpp>
#include <lamina/model/scan/evaluate.hpp>

namespace lamina::detail {

/// One row of a value, in the member that its kind names.
struct Row {
  std::vector<double> reals;
  std::vector<std::int64_t> integers;

  static Row sized_for(const Node& node) {
    if (node.kind == Kind::real) return {std::vector<double>(node.width), {}};
    return {{}, std::vector<std::int64_t>(node.width)};
  }

  Elements elements() { return reals.empty() ? writable_elements_of(integers) : writable_elements_of(reals); }
  [[nodiscard]] ConstElements elements() const {
    return reals.empty() ? elements_of(integers) : elements_of(reals);
  }

  /// A row of width 1 serves every column.
  template <class T>
  [[nodiscard]] T at(std::size_t column) const {
    if (reals.empty()) return convert_element<T>(integers[integers.size() == 1 ? 0 : column]);
    return convert_element<T>(reals[reals.size() == 1 ? 0 : column]);
  }
};

inline void evaluate_dense(const Node& node, const std::vector<double>& x, std::vector<double>& y) {
  const Product& shape = node.product;
  std::vector<double> weights(shape.depth);
  for (std::size_t line = 0; line < shape.groups * shape.columns; ++line) {
    read_elements(node.numbers.elements().slice(line * shape.depth, shape.depth), weights.data());
    const std::size_t group = line / shape.columns;
    const double bias = node.bias.empty() ? 0 : node.bias[line];
    for (std::size_t position = 0; position < shape.positions; ++position) {
      const double* inputs = &x[shape.first_input(group, position)];
      double sum = bias;
      for (std::size_t i = 0; i < shape.depth; ++i) sum += weights[i] * inputs[i];
      y[(group * shape.positions + position) * shape.columns + line % shape.columns] = sum;
    }
  }
}

template <class T>
void evaluate_map(const Node& node, const Form<T>& form, const std::vector<Row>& rows, Row& result) {
  std::vector<T> values(node.width);
  for (std::size_t column = 0; column < node.width; ++column) {
    std::array<T, 3> operands{};
    for (std::size_t i = 0; i < node.operands.size(); ++i) operands[i] = rows[node.operands[i]].at<T>(column);
    values[column] = form.host(operands[0], operands[1], operands[2]);
  }
  convert_elements(elements_of(values), result.elements());
}

inline void evaluate_matmul(const MatMul& shape, const std::vector<double>& left,
                            const std::vector<double>& right, std::vector<double>& y) {
  for (std::size_t i = 0; i < y.size(); ++i) {
    const std::size_t line = i / shape.columns;
    const double* a = &left[shape.left.at(line / shape.rows, line % shape.rows, 0)];
    const double* b = &right[shape.right.at(line / shape.rows, i % shape.columns, 0)];
    double sum = 0;
    for (std::size_t k = 0; k < shape.depth; ++k)
      sum += a[k * shape.left.term_step] * b[k * shape.right.term_step];
    y[i] = sum;
  }
}

inline std::size_t entry_at(std::int64_t index, std::size_t count) {
  const auto entries = static_cast<std::int64_t>(count);
  if (index >= -entries && index < entries)
    return static_cast<std::size_t>(index < 0 ? index + entries : index);
  throw ArgumentError(cat("the index ", index, " is outside a table of ", entries,
                          " entries; pass indices from 0 to ", entries - 1));
}

inline void evaluate_lookup(const Node& node, const std::vector<std::int64_t>& indices, Elements result) {
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::size_t entry = entry_at(indices[i], table_entries(node));
    convert_elements(node.numbers.elements().slice(entry * node.span, node.span),
                     result.slice(i * node.span, node.span));
  }
}

inline void evaluate_gather(std::size_t span, ConstElements x, const std::vector<std::int64_t>& indices,
                            Elements result) {
  const std::size_t each = indices.size() / (x.size / span);
  for (std::size_t i = 0; i < indices.size(); ++i)
    convert_elements(x.slice(i / each * span + entry_at(indices[i], span), 1), result.slice(i, 1));
}

template <class T>
void evaluate_rank(std::size_t span, const std::vector<T>& x, std::vector<std::int64_t>& places) {
  std::vector<std::size_t> order(span);
  for (std::size_t first = 0; first < x.size(); first += span) {
    std::iota(order.begin(), order.end(), first);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return x[a] > x[b] || (std::isnan(x[a]) && !std::isnan(x[b]));
    });
    for (std::int64_t place = 0; const std::size_t column : order) places[column] = place++;
  }
}

inline double reduce_run(Reduction reduction, std::span<const double> run) {
  if (reduction == Reduction::sum || reduction == Reduction::mean) {
    double sum = 0;
    for (const double x : run) sum += x;
    return reduction == Reduction::sum ? sum : sum / static_cast<double>(run.size());
  }
  std::size_t best = 0;
  for (std::size_t i = 1; i < run.size() && !std::isnan(run[best]); ++i) {
    const bool keeps_lead = reduction == Reduction::minimum ? run[best] <= run[i] : run[best] >= run[i];
    if (!keeps_lead) best = i;
  }
  return reduction == Reduction::argmax ? static_cast<double>(best) : run[best];
}

inline void softmax_run(const Node& node, std::span<const double> x, std::span<double> y) {
  const double largest = reduce_run(Reduction::maximum, x);
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = std::exp(x[i] - largest);
  const double total = reduce_run(Reduction::sum, y);
  for (std::size_t i = 0; i < x.size(); ++i)
    y[i] = node.logarithm ? x[i] - largest - std::log(total) : y[i] / total;
}

inline void layer_norm_run(const Node& node, std::span<const double> x, std::span<double> y) {
  const double mean = node.centered ? reduce_run(Reduction::mean, x) : 0;
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = (x[i] - mean) * (x[i] - mean);
  const double deviation = std::sqrt(reduce_run(Reduction::mean, y) + node.epsilon);
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = (x[i] - mean) / deviation;
}

inline void evaluate_runs(const Node& node, std::span<const double> x, Row& result) {
  for (std::size_t first = 0; first < x.size(); first += node.span) {
    const std::span<const double> run = x.subspan(first, node.span);
    if (node.operation == Operation::reduce) {
      const double reduced = reduce_run(node.reduction, run);
      write_elements(&reduced, result.elements().slice(first / node.span, 1));
    } else {
      const auto normalize = node.operation == Operation::softmax ? softmax_run : layer_norm_run;
      normalize(node, run, std::span(result.reals).subspan(first, node.span));
    }
  }
}

inline void evaluate_scan(const Node& node, const std::vector<Row>& rows, Row& result) {
  std::vector<std::span<const double>> operands;
  operands.reserve(node.operands.size());
  for (const ValueId operand : node.operands) operands.emplace_back(rows[operand].reals);
  ScanEvaluator{node, std::move(operands)}.run(result.reals);
}

/// Computes `node` into `result`, which is sized for it, from its operands' entries in `rows`.
inline void evaluate(const Node& node, const std::vector<Row>& rows, Row& result) {
  const auto operand = [&]() -> const Row& { return rows[node.operands.back()]; };
  switch (node.operation) {
    case Operation::input:
      return;
    case Operation::constant:
      return convert_elements(node.numbers.elements(), result.elements());
    case Operation::dense:
      return evaluate_dense(node, operand().reals, result.reals);
    case Operation::scan:
      return evaluate_scan(node, rows, result);
    case Operation::map:
      if (operand().reals.empty())
        return evaluate_map(node, entry_of(node.function).on_integers, rows, result);
      return evaluate_map(node, entry_of(node.function).on_reals, rows, result);
    case Operation::select:
      for (std::size_t i = 0; i < node.width; ++i) {
        convert_elements(operand().elements().slice(node.columns[i], 1), result.elements().slice(i, 1));
      }
      return;
    case Operation::concat:
      for (std::size_t first = 0; const ValueId part : node.operands) {
        const ConstElements piece = rows[part].elements();
        convert_elements(piece, result.elements().slice(first, piece.size));
        first += piece.size;
      }
      return;
    case Operation::lookup:
      return evaluate_lookup(node, operand().integers, result.elements());
    case Operation::gather:
      return evaluate_gather(node.span, rows[node.operands[0]].elements(), operand().integers,
                             result.elements());
    case Operation::rank:
      if (operand().reals.empty()) return evaluate_rank(node.span, operand().integers, result.integers);
      return evaluate_rank(node.span, operand().reals, result.integers);
    case Operation::matmul:
      return evaluate_matmul(node.matmul, rows[node.operands[0]].reals, operand().reals, result.reals);
    case Operation::reduce:
    case Operation::softmax:
    case Operation::layer_norm:
      return evaluate_runs(node, operand().reals, result);
  }
}

}  // namespace lamina::detail
