#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/attention.hpp>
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

/// A value inside a Model, `rows × width`. It belongs to the Model that returned it, and to copies of that.
class Value {
 public:
  /// Columns in one row.
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  friend class Model;

  /// The place and time at which a node was added. Only that node's copies share it.
  struct Origin {
    std::uintptr_t model;
    std::chrono::steady_clock::time_point time;
    bool operator==(const Origin&) const = default;
  };

  Value(detail::ValueId id, std::size_t width, Origin origin) : id_(id), width_(width), origin_(origin) {}

  detail::ValueId id_;
  std::size_t width_;
  Origin origin_;
};

/// A network as plain host data: a graph of values whose rows are independent of each other.
/// Copies are cheap, because they share the weights, which never change.
class Model {
 public:
  /// An empty graph, to be built with the methods that take and return a Value.
  Model() = default;

  /// The start of a chain of layers, with one input, "input", and one output, "output".
  explicit Model(std::size_t input_width) { output("output", input("input", input_width)); }

  /// For loaders.
  Model(detail::Graph graph, ElementType precision) : graph_(std::move(graph)), precision_(precision) {
    note_origins();
  }

  /// Appends a layer to a chain. Weights are row-major [outputs][inputs]; `bias` may be {}.
  Model& dense(std::size_t outputs, Numbers weights, Numbers bias,
               Activation activation = Activation::identity) {
    const Value layer = dense(last(), outputs, std::move(weights), std::move(bias), activation);
    graph_.move_output(0, layer.id_);
    return *this;
  }

  /// The value of the only output, from which a chain can go on as a graph.
  [[nodiscard]] Value last() const {
    detail::only_port(outputs(), "output");
    return value(graph_.output_values().front());
  }

  /// Adds an input. An integer or bool type makes it hold integers at every precision.
  Value input(std::string name, std::size_t width, ElementType type = ElementType::float32) {
    return added(graph_.input({std::move(name), width, type}));
  }

  /// Adds an input that may have labels, or names for its columns.
  Value input(Port port) { return added(graph_.input(std::move(port))); }

  /// Makes `x` a new output that may have those. The port's width is filled in.
  Model& output(Port port, Value x) {
    graph_.output(std::move(port), id(x));
    return *this;
  }

  /// Makes `x` an output, or makes the output of that name stand for `x`.
  Model& output(std::string name, Value x) {
    if (const std::optional<std::size_t> index = graph_.find_output(name)) {
      graph_.move_output(*index, id(x));
      return *this;
    }
    const bool real = graph_[id(x)].kind == detail::Kind::real;
    graph_.output({std::move(name), 0, real ? ElementType::float32 : ElementType::int64}, id(x));
    return *this;
  }

  /// The same numbers in every row. A range of integers gives integers, and a braced list reals.
  Value constant(Numbers row) { return added(graph_.constant(std::move(row))); }

  /// A dense layer on `x`. Weights are row-major [outputs][inputs]; `bias` may be {}.
  Value dense(Value x, std::size_t outputs, Numbers weights, Numbers bias,
              Activation activation = Activation::identity) {
    return product(x, {x.width(), outputs}, std::move(weights), std::move(bias), activation);
  }

  /// A dense layer at several positions of `x`, or with several groups of weights. Weights are row-major
  /// [groups][columns][depth]; `bias` is [groups][columns], or {}. A softmax takes each position on its own.
  Value product(Value x, const Product& shape, Numbers weights, Numbers bias,
                Activation activation = Activation::identity) {
    const ElementType type = weights.type();
    const Value sums = added(graph_.product(id(x), shape, std::move(weights), std::move(bias)));
    if (is_real(type) && (!precision_ || type > *precision_)) precision_ = type;
    return activate(activation, sums, shape.columns);
  }

  /// Products of the matrices in two values.
  Value matmul(Value left, Value right, const MatMul& shape) {
    return added(graph_.matmul(id(left), id(right), shape));
  }

  /// `bias` is added to the scores: [key], [query][key] or [head][query][key]. Minus infinity masks a key.
  Value attention(Value queries, Value keys, Value values, const Attention& shape,
                  std::optional<Value> bias = {}) {
    return added(detail::add_attention(graph_, id(queries), id(keys), id(values), shape,
                                       bias ? std::optional{id(*bias)} : std::nullopt));
  }

  /// An activation on its own.
  Value apply(Activation activation, Value x) { return activate(activation, x, x.width()); }

  /// `function` of each column. The operands have one width, or width 1 to serve every column.
  Value apply(Function function, const std::vector<Value>& operands) {
    return added(graph_.map(function, ids(operands)));
  }

  /// All of `inner` as one layer, which shares its weights: from a value for each of its inputs, one for each
  /// of its outputs.
  std::vector<Value> apply(const Model& inner, const std::vector<Value>& operands) {
    return added(detail::embed(graph_, inner.graph_, ids(operands)), inner);
  }

  /// `step` along a sequence. Its last inputs are the states, and its outputs their next values. `operands`
  /// has a value for each input: the first value of a state, a sequence as [steps][width], or one value for
  /// all steps. Returns each state after every step, as [steps][width].
  std::vector<Value> scan(const Model& step, const std::vector<Value>& operands, const ScanOptions& options) {
    return added(detail::add_recurrence(graph_, {options, step.graph_, ids(operands)}), step);
  }

  /// The values side by side.
  Value concat(const std::vector<Value>& parts) { return added(graph_.concat(ids(parts))); }

  /// `count` columns of `x`, from `first` on.
  Value slice(Value x, std::size_t first, std::size_t count) {
    return added(graph_.slice(id(x), first, count));
  }

  /// The given columns of `x`, in that order.
  Value select(Value x, std::vector<std::uint32_t> columns) {
    return added(graph_.select(id(x), std::move(columns)));
  }

  /// For each integer of `indices`, that entry of `table`, which is row-major [entries][entry_width].
  Value lookup(Value indices, Numbers table, std::size_t entry_width) {
    return added(graph_.lookup(id(indices), std::move(table), entry_width));
  }

  /// For each integer of `indices`, that column of `x`. With a `span`, `x` is runs of that many columns, each
  /// of which has an equal share of the indices to itself.
  Value gather(Value x, Value indices, std::optional<std::size_t> span = {}) {
    return added(graph_.gather(id(x), id(indices), span.value_or(x.width())));
  }

  /// Each column's place in its row, or in its run of `span` columns, with 0 for the largest.
  Value rank(Value x, std::optional<std::size_t> span = {}) {
    return added(graph_.rank(id(x), span.value_or(x.width())));
  }

  /// One column from each run of `span` columns.
  Value reduce(Reduction reduction, Value x, std::size_t span) {
    return added(graph_.reduce(reduction, id(x), span));
  }

  /// Each run of `span` columns less its mean, over its standard deviation.
  Value normalize(Value x, std::size_t span, double epsilon = 1e-5) {
    return added(graph_.layer_norm(id(x), span, epsilon));
  }

  /// One column from each row of `x`.
  Value reduce(Reduction reduction, Value x) { return added(graph_.reduce(reduction, id(x), x.width())); }

  /// Each row less its mean, over its standard deviation, times `scale`, plus `shift`. Either may be {}.
  Value layer_norm(Value x, Numbers scale = {}, Numbers shift = {}, double epsilon = 1e-5) {
    const Value normal = added(graph_.layer_norm(id(x), x.width(), epsilon));
    return combine(Function::add, combine(Function::multiply, normal, std::move(scale)), std::move(shift));
  }

  /// Each row over its root mean square, times `scale`, which may be {}.
  Value rms_norm(Value x, Numbers scale = {}, double epsilon = 1e-5) {
    const Value normal = added(graph_.layer_norm(id(x), x.width(), epsilon, /*centered=*/false));
    return combine(Function::multiply, normal, std::move(scale));
  }

  /// The ports, in the order in which they were added.
  [[nodiscard]] const std::vector<Port>& inputs() const { return graph_.inputs(); }
  [[nodiscard]] const std::vector<Port>& outputs() const { return graph_.outputs(); }

  /// The width of the only input.
  [[nodiscard]] std::size_t input_width() const { return detail::only_port(inputs(), "input").width; }
  /// The width of the only output.
  [[nodiscard]] std::size_t output_width() const { return detail::only_port(outputs(), "output").width; }

  /// The real type to run it in by default: the narrowest that keeps the types of its file, or the widest
  /// among the weights that it was built from.
  [[nodiscard]] ElementType precision() const { return precision_.value_or(ElementType::float32); }

  /// How many numbers the weights, biases, constants and tables hold. Shared ones count once.
  [[nodiscard]] std::size_t parameter_count() const {
    std::size_t count = 0;
    for (const Numbers& numbers : graph_.parameters()) count += numbers.size();
    return count;
  }

  /// For the rest of the library; like all of `detail`, it may change in any release.
  [[nodiscard]] const detail::Graph& graph() const { return graph_; }

 private:
  [[nodiscard]] Value value(detail::ValueId id) const { return {id, graph_[id].width, origins_[id]}; }

  void note_origins() {
    origins_.resize(graph_.size(),
                    {reinterpret_cast<std::uintptr_t>(this), std::chrono::steady_clock::now()});
  }

  Value added(detail::ValueId id) {
    note_origins();
    return value(id);
  }

  /// The results of nodes that came from `inner`.
  std::vector<Value> added(const std::vector<detail::ValueId>& ids, const Model& inner) {
    std::vector<Value> results;
    results.reserve(ids.size());
    for (const detail::ValueId id : ids) results.push_back(added(id));
    if (inner.precision_ > precision_) precision_ = inner.precision_;
    return results;
  }

  [[nodiscard]] detail::ValueId id(Value x) const {
    if (x.id_ < origins_.size() && origins_[x.id_] == x.origin_) return x.id_;
    throw detail::ForeignValueError(
        "a value belongs to another model; use the values that this model's methods returned");
  }

  [[nodiscard]] std::vector<detail::ValueId> ids(const std::vector<Value>& values) const {
    std::vector<detail::ValueId> result;
    result.reserve(values.size());
    for (const Value x : values) result.push_back(id(x));
    return result;
  }

  Value activate(Activation activation, Value x, std::size_t span) {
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

  Value combine(Function function, Value x, Numbers row) {
    return row.empty() ? x : apply(function, {x, constant(std::move(row))});
  }

  detail::Graph graph_;
  std::vector<Value::Origin> origins_;
  std::optional<ElementType> precision_;
};

}  // namespace lamina
