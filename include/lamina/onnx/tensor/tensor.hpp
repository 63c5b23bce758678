// A tensor of an ONNX graph, while that graph is being lowered.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/model/fold.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/onnx/tensor/shape.hpp>
#include <lamina/onnx/tensor/workspace.hpp>

namespace lamina::detail::onnx {

struct Layout {
  /// For a batch of one. A row holds these elements in C order.
  Shape shape = {};
  /// The axis that grows with the batch, one example after the other. An example usually takes one place on
  /// it, and more after a Reshape such as [batch, 4, 8] to [-1, 8].
  std::optional<std::size_t> batch_axis = {};
  /// How often that axis goes through the batch: 6 times after a Reshape from [6, batch, 8] to [-1, 8].
  std::size_t batch_passes = 1;

  [[nodiscard]] std::size_t rank() const { return shape.size(); }
  [[nodiscard]] std::size_t size() const { return product(shape); }
  [[nodiscard]] std::size_t axis(std::int64_t index) const { return from_either_end(index, rank(), "axis"); }
};

using Labels = std::shared_ptr<const std::vector<std::string>>;

/// Either a value of the graph, or a constant whose numbers are known while loading.
struct Tensor : Layout {
  Workspace* workspace = nullptr;
  ElementType type = ElementType::float32;
  std::optional<ValueId> value = {};
  /// A constant's elements. They have the same kind as `type`, but may be stored narrower or wider.
  Numbers numbers = {};
  /// What `numbers` would be for a batch of 1; empty unless that differs. See onnx/batch_size.hpp.
  Numbers at_one_row = {};
  /// For text, whose elements are indices into this list.
  Labels labels = {};
  /// What each element gains from one row to the next; empty unless some do. See onnx/row_numbers.hpp.
  Numbers row_steps = {};
  /// The file holds it in four bits, which are the range that is quantised to.
  bool has_four_bits = false;

  [[nodiscard]] bool is_constant() const { return !value; }
  [[nodiscard]] bool has_rows() const { return value || batch_axis; }
  [[nodiscard]] bool counts_rows() const { return !at_one_row.empty(); }
  /// Steps that are reals stand for unknown ones.
  [[nodiscard]] bool grows_evenly() const { return row_steps.empty() || !is_real(row_steps.type()); }

  /// The shape as the file sees it.
  [[nodiscard]] Integers lengths(std::size_t batch) const {
    Integers result(shape.begin(), shape.end());
    if (batch_axis) result[*batch_axis] *= static_cast<std::int64_t>(batch);
    return result;
  }
  [[nodiscard]] Integers lengths() const { return lengths(workspace->batch); }

  /// The same elements in the same order.
  [[nodiscard]] Tensor with_layout(const Layout& layout) const {
    Tensor result = *this;
    result.shape = checked_shape(layout.shape);
    result.batch_axis = layout.batch_axis;
    result.batch_passes = layout.batch_passes;
    return result;
  }

  /// One row's elements, in a shape that has no batch axis.
  [[nodiscard]] Tensor viewed_as(Shape lengths) const { return with_layout({std::move(lengths)}); }

  [[nodiscard]] Tensor with_labels(Labels new_labels) const {
    Tensor result = *this;
    result.labels = std::move(new_labels);
    return result;
  }

  [[nodiscard]] Tensor with_type(ElementType new_type) const {
    Tensor result = *this;
    result.type = new_type;
    return result;
  }
};

using Tensors = std::vector<Tensor>;

inline std::string shape_text(const Layout& layout) {
  std::vector<std::string> lengths;
  for (const std::size_t length : layout.shape) {
    const bool batch = layout.batch_axis == lengths.size();
    lengths.push_back(cat(batch && length == 1 ? "" : cat(length, batch ? " x " : ""), batch ? "batch" : ""));
  }
  return cat('[', join(lengths), ']');
}

inline Tensor constant(Workspace& workspace, Numbers numbers, Shape shape) {
  const ElementType type = numbers.type();
  return {{std::move(shape)}, &workspace, type, std::nullopt, std::move(numbers)};
}

/// A constant of rank 1.
inline Tensor constant(Workspace& workspace, const Numbers& numbers) {
  return constant(workspace, numbers, {numbers.size()});
}

/// Computed constants keep at least the precision in which the device computes.
inline ElementType storage_for(ElementType type) {
  return type == ElementType::float16 ? ElementType::float32 : type;
}

inline Tensor scalar_like(const Tensor& model, double number) {
  const Numbers stored{elements_of(std::array{number}), storage_for(model.type)};
  return constant(*model.workspace, stored, {}).with_type(model.type);
}

/// The integers from 0 up to `count`.
inline Tensor numbers_below(Workspace& workspace, std::size_t count) {
  workspace.spend(count);
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return constant(workspace, std::move(numbers));
}

/// The port that shows `x` to the caller. Its width is that of a row.
inline Port port_for(const Tensor& x, std::string_view name, std::vector<std::string> columns) {
  Port port{std::string{name}, x.size(), x.type, {}, std::move(columns)};
  for (const std::size_t length : x.shape) {
    if (length > 1) port.shape.push_back(length);
  }
  if (!x.labels) return port;
  for (const std::string& label : *x.labels) x.workspace->spend(sizeof(std::string) + label.size());
  port.labels = *x.labels;
  return port;
}

/// The value of `graph` that holds `x`.
inline ValueId value_in(Graph& graph, const Tensor& x) {
  if (x.size() == 0) throw Unsupported(cat("the tensor of shape ", shape_text(x), " is empty; remove it"));
  return x.value ? *x.value : graph.constant(x.numbers);
}

using Values = std::vector<ValueId>;
using Emit = std::function<ValueId(Graph& graph, const Values& operands)>;

/// Adds the nodes that `emit` makes to the model, or computes them now if the operands are constants.
/// So each operator is written once, and serves weights and shapes as well as rows.
inline Tensor compute(const Tensors& operands, const Layout& layout, ElementType type, const Emit& emit) {
  Workspace& workspace = *operands.front().workspace;
  const bool folds = std::all_of(operands.begin(), operands.end(), std::mem_fn(&Tensor::is_constant));
  Graph scratch;
  Graph& graph = folds ? scratch : workspace.graph;
  const std::size_t first = graph.size();
  Values values;
  ElementType widest = type;
  for (const Tensor& operand : operands) {
    widest = (std::max)(widest, operand.type);
    if (operand.labels)
      throw Unsupported("it computes with text; text can only be encoded, looked up and passed on");
    values.push_back(value_in(graph, operand));
  }
  Tensor result{layout, &workspace, type, emit(graph, values)};
  workspace.spend_on_nodes(graph.size() - first);
  for (ValueId value = first; value < graph.size(); ++value) workspace.spend(graph[value].width);
  workspace.types.resize(workspace.graph.size(), widest);
  if (folds) result.numbers = fold(scratch, *std::exchange(result.value, std::nullopt), storage_for(type));
  return result;
}

inline std::string mixing_message(std::string_view deed) {
  return cat("it mixes the rows of a batch: ", deed, "; each example must be computed on its own");
}

[[noreturn]] inline void refuse_mixing(std::string_view deed) {
  throw Unsupported(mixing_message(deed), Cause::mixes_rows);
}

/// `x`, for an operation that rearranges `axis`. That must not be the batch axis, unless the batch is 1.
inline Tensor free_axis(Tensor x, std::size_t axis, std::string_view verb) {
  if (x.batch_axis != axis) return x;
  if (!x.workspace->single_example()) refuse_mixing(cat("it ", verb, " the batch axis of ", shape_text(x)));
  x.batch_axis.reset();
  return x;
}

}  // namespace lamina::detail::onnx
