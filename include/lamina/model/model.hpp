#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <lamina/base/api.hpp>
#include <lamina/model/graph.hpp>
#include <lamina/model/layer_options.hpp>

namespace lamina {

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
  LAMINA_API explicit Model(std::size_t input_width);

  /// For loaders.
  LAMINA_API Model(detail::Graph graph, ElementType precision);

  /// Appends a layer to a chain. Weights are row-major [outputs][inputs]; `bias` may be {}.
  LAMINA_API Model& dense(std::size_t outputs, Numbers weights, Numbers bias,
                          Activation activation = Activation::identity);

  /// The value of the only output, from which a chain can go on as a graph.
  [[nodiscard]] LAMINA_API Value last() const;

  /// Adds an input. An integer or bool type makes it hold integers at every precision.
  LAMINA_API Value input(std::string name, std::size_t width, ElementType type = ElementType::float32);

  /// Adds an input that may have labels, or names for its columns.
  LAMINA_API Value input(Port port);

  /// Makes `x` a new output that may have those. The port's width is filled in.
  LAMINA_API Model& output(Port port, Value x);

  /// Makes `x` an output, or makes the output of that name stand for `x`.
  LAMINA_API Model& output(std::string name, Value x);

  /// The same numbers in every row. A range of integers gives integers, and a braced list reals.
  LAMINA_API Value constant(Numbers row);

  /// A dense layer on `x`. Weights are row-major [outputs][inputs]; `bias` may be {}.
  LAMINA_API Value dense(Value x, std::size_t outputs, Numbers weights, Numbers bias,
                         Activation activation = Activation::identity);

  /// A dense layer at several positions of `x`, or with several groups of weights. Weights are row-major
  /// [groups][columns][depth]; `bias` is [groups][columns], or {}. A softmax takes each position on its own.
  LAMINA_API Value product(Value x, const Product& shape, Numbers weights, Numbers bias,
                           Activation activation = Activation::identity);

  /// Products of the matrices in two values.
  LAMINA_API Value matmul(Value left, Value right, const MatMul& shape);

  /// `bias` is added to the scores: [key], [query][key] or [head][query][key]. Minus infinity masks a key.
  LAMINA_API Value attention(Value queries, Value keys, Value values, const Attention& shape,
                             std::optional<Value> bias = {});

  /// An activation on its own.
  LAMINA_API Value apply(Activation activation, Value x);

  /// `function` of each column. The operands have one width, or width 1 to serve every column.
  LAMINA_API Value apply(Function function, const std::vector<Value>& operands);

  /// All of `inner` as one layer, which shares its weights: from a value for each of its inputs, one for each
  /// of its outputs.
  LAMINA_API std::vector<Value> apply(const Model& inner, const std::vector<Value>& operands);

  /// `step` along a sequence. Its last inputs are the states, and its outputs their next values. `operands`
  /// has a value for each input: the first value of a state, a sequence as [steps][width], or one value for
  /// all steps. Returns each state after every step, as [steps][width].
  LAMINA_API std::vector<Value> scan(const Model& step, const std::vector<Value>& operands,
                                     const ScanOptions& options);

  /// The values side by side.
  LAMINA_API Value concat(const std::vector<Value>& parts);

  /// `count` columns of `x`, from `first` on.
  LAMINA_API Value slice(Value x, std::size_t first, std::size_t count);

  /// The given columns of `x`, in that order.
  LAMINA_API Value select(Value x, std::vector<std::uint32_t> columns);

  /// For each integer of `indices`, that entry of `table`, which is row-major [entries][entry_width].
  LAMINA_API Value lookup(Value indices, Numbers table, std::size_t entry_width);

  /// For each integer of `indices`, that column of `x`. With a `span`, `x` is runs of that many columns, each
  /// of which has an equal share of the indices to itself.
  LAMINA_API Value gather(Value x, Value indices, std::optional<std::size_t> span = {});

  /// Each column's place in its row, or in its run of `span` columns, with 0 for the largest.
  LAMINA_API Value rank(Value x, std::optional<std::size_t> span = {});

  /// One column from each run of `span` columns.
  LAMINA_API Value reduce(Reduction reduction, Value x, std::size_t span);

  /// Each run of `span` columns less its mean, over its standard deviation.
  LAMINA_API Value normalize(Value x, std::size_t span, double epsilon = 1e-5);

  /// One column from each row of `x`.
  LAMINA_API Value reduce(Reduction reduction, Value x);

  /// Each row less its mean, over its standard deviation, times `scale`, plus `shift`. Either may be {}.
  LAMINA_API Value layer_norm(Value x, Numbers scale = {}, Numbers shift = {}, double epsilon = 1e-5);

  /// Each row over its root mean square, times `scale`, which may be {}.
  LAMINA_API Value rms_norm(Value x, Numbers scale = {}, double epsilon = 1e-5);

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
  [[nodiscard]] LAMINA_API std::size_t parameter_count() const;

  /// For the rest of the library; like all of `detail`, it may change in any release.
  [[nodiscard]] const detail::Graph& graph() const { return graph_; }

 private:
  [[nodiscard]] Value value(detail::ValueId id) const { return {id, graph_[id].width, origins_[id]}; }

  LAMINA_API void note_origins();
  LAMINA_API Value added(detail::ValueId id);

  /// The results of nodes that came from `inner`.
  LAMINA_API std::vector<Value> added(const std::vector<detail::ValueId>& ids, const Model& inner);
  [[nodiscard]] LAMINA_API detail::ValueId id(Value x) const;
  [[nodiscard]] LAMINA_API std::vector<detail::ValueId> ids(const std::vector<Value>& values) const;
  LAMINA_API Value activate(Activation activation, Value x, std::size_t span);
  LAMINA_API Value combine(Function function, Value x, Numbers row);

  detail::Graph graph_;
  std::vector<Value::Origin> origins_;
  std::optional<ElementType> precision_;
};

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/model.hpp>
#endif
