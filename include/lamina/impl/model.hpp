#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/attention.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/model/scan/recurrence.hpp>

namespace lamina {
namespace detail {

/// A Value that is passed to the wrong Model is a bad argument, and would make a bad model.
class ForeignValueError : public ArgumentError, public ModelError {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): these are its bases
  explicit ForeignValueError(const std::string& message) : ArgumentError(message), ModelError(message) {}
};

}  // namespace detail

LAMINA_API Model::Model(std::size_t input_width) { output("output", input("input", input_width)); }

LAMINA_API Model::Model(detail::Graph graph, ElementType precision)
    : graph_(std::move(graph)), precision_(precision) {
  note_origins();
}

LAMINA_API Model& Model::dense(std::size_t outputs, Numbers weights, Numbers bias, Activation activation) {
  const Value layer = dense(last(), outputs, std::move(weights), std::move(bias), activation);
  graph_.move_output(0, layer.id_);
  return *this;
}

LAMINA_API Value Model::last() const {
  detail::only_port(outputs(), "output");
  return value(graph_.output_values().front());
}

LAMINA_API Value Model::input(std::string name, std::size_t width, ElementType type) {
  return added(graph_.input({std::move(name), width, type}));
}

LAMINA_API Value Model::input(Port port) { return added(graph_.input(std::move(port))); }

LAMINA_API Model& Model::output(Port port, Value x) {
  graph_.output(std::move(port), id(x));
  return *this;
}

LAMINA_API Model& Model::output(std::string name, Value x) {
  if (const std::optional<std::size_t> index = graph_.find_output(name)) {
    graph_.move_output(*index, id(x));
    return *this;
  }
  graph_.output({std::move(name), 0, detail::port_type(graph_[id(x)].kind)}, id(x));
  return *this;
}

LAMINA_API Value Model::constant(Numbers row) { return added(graph_.constant(std::move(row))); }

LAMINA_API Value Model::dense(Value x, std::size_t outputs, Numbers weights, Numbers bias,
                              Activation activation) {
  return product(x, {x.width(), outputs}, std::move(weights), std::move(bias), activation);
}

LAMINA_API Value Model::product(Value x, const Product& shape, Numbers weights, Numbers bias,
                                Activation activation) {
  const ElementType type = weights.type();
  const Value sums = added(graph_.product(id(x), shape, std::move(weights), std::move(bias)));
  if (is_real(type) && (!precision_ || type > *precision_)) precision_ = type;
  return activate(activation, sums, shape.columns);
}

LAMINA_API Value Model::matmul(Value left, Value right, const MatMul& shape) {
  return added(graph_.matmul(id(left), id(right), shape));
}

LAMINA_API Value Model::attention(Value queries, Value keys, Value values, const Attention& shape,
                                  std::optional<Value> bias) {
  return added(detail::add_attention(graph_, id(queries), id(keys), id(values), shape,
                                     bias ? std::optional{id(*bias)} : std::nullopt));
}

LAMINA_API Value Model::apply(Activation activation, Value x) { return activate(activation, x, x.width()); }

LAMINA_API Value Model::apply(Function function, const std::vector<Value>& operands) {
  return added(graph_.map(function, ids(operands)));
}

LAMINA_API std::vector<Value> Model::apply(const Model& inner, const std::vector<Value>& operands) {
  return added(detail::embed(graph_, inner.graph_, ids(operands)), inner);
}

LAMINA_API std::vector<Value> Model::scan(const Model& step, const std::vector<Value>& operands,
                                          const ScanOptions& options) {
  return added(detail::add_recurrence(graph_, {options, step.graph_, ids(operands)}), step);
}

LAMINA_API Value Model::concat(const std::vector<Value>& parts) { return added(graph_.concat(ids(parts))); }

LAMINA_API Value Model::slice(Value x, std::size_t first, std::size_t count) {
  return added(graph_.slice(id(x), first, count));
}

LAMINA_API Value Model::select(Value x, std::vector<std::uint32_t> columns) {
  return added(graph_.select(id(x), std::move(columns)));
}

LAMINA_API Value Model::lookup(Value indices, Numbers table, std::size_t entry_width) {
  return added(graph_.lookup(id(indices), std::move(table), entry_width));
}

LAMINA_API Value Model::gather(Value x, Value indices, std::optional<std::size_t> span) {
  return added(graph_.gather(id(x), id(indices), span.value_or(x.width())));
}

LAMINA_API Value Model::rank(Value x, std::optional<std::size_t> span) {
  return added(graph_.rank(id(x), span.value_or(x.width())));
}

LAMINA_API Value Model::reduce(Reduction reduction, Value x, std::size_t span) {
  return added(graph_.reduce(reduction, id(x), span));
}

LAMINA_API Value Model::normalize(Value x, std::size_t span, double epsilon) {
  return added(graph_.layer_norm(id(x), span, epsilon));
}

LAMINA_API Value Model::reduce(Reduction reduction, Value x) {
  return added(graph_.reduce(reduction, id(x), x.width()));
}

LAMINA_API Value Model::layer_norm(Value x, Numbers scale, Numbers shift, double epsilon) {
  const Value normal = added(graph_.layer_norm(id(x), x.width(), epsilon));
  return combine(Function::add, combine(Function::multiply, normal, std::move(scale)), std::move(shift));
}

LAMINA_API Value Model::rms_norm(Value x, Numbers scale, double epsilon) {
  const Value normal = added(graph_.layer_norm(id(x), x.width(), epsilon, /*centered=*/false));
  return combine(Function::multiply, normal, std::move(scale));
}

LAMINA_API std::size_t Model::parameter_count() const {
  std::size_t count = 0;
  for (const Numbers& numbers : graph_.parameters()) count += numbers.size();
  return count;
}

LAMINA_API void Model::note_origins() {
  origins_.resize(graph_.size(), {reinterpret_cast<std::uintptr_t>(this), std::chrono::steady_clock::now()});
}

LAMINA_API Value Model::added(detail::ValueId id) {
  note_origins();
  return value(id);
}

LAMINA_API std::vector<Value> Model::added(const std::vector<detail::ValueId>& ids, const Model& inner) {
  std::vector<Value> results;
  results.reserve(ids.size());
  for (const detail::ValueId id : ids) results.push_back(added(id));
  if (inner.precision_ > precision_) precision_ = inner.precision_;
  return results;
}

LAMINA_API detail::ValueId Model::id(Value x) const {
  if (x.id_ < origins_.size() && origins_[x.id_] == x.origin_) return x.id_;
  throw detail::ForeignValueError(
      "a value belongs to another model; use the values that this model's methods returned");
}

LAMINA_API std::vector<detail::ValueId> Model::ids(const std::vector<Value>& values) const {
  std::vector<detail::ValueId> result;
  result.reserve(values.size());
  for (const Value x : values) result.push_back(id(x));
  return result;
}

LAMINA_API Value Model::activate(Activation activation, Value x, std::size_t span) {
  // clang-format off
  switch (activation) {
    case Activation::identity: break;
    case Activation::tanh: return apply(Function::tanh, {x});
    case Activation::sigmoid: return apply(Function::sigmoid, {x});
    case Activation::relu: return apply(Function::relu, {x});
    case Activation::elu: return apply(Function::elu, {x, constant({1})});
    case Activation::gelu: return apply(Function::gelu, {x});
    case Activation::silu: return apply(Function::silu, {x});
    case Activation::softplus: return apply(Function::softplus, {x});
    case Activation::softmax: return added(graph_.softmax(id(x), span));
    case Activation::log_softmax: return added(graph_.softmax(id(x), span, /*logarithm=*/true));
  }
  // clang-format on
  return x;
}

LAMINA_API Value Model::combine(Function function, Value x, Numbers row) {
  return row.empty() ? x : apply(function, {x, constant(std::move(row))});
}

}  // namespace lamina
