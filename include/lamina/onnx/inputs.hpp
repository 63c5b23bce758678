// How the inputs that a file declares are cut into rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/onnx/categories.hpp>
#include <lamina/onnx/free_lengths.hpp>

namespace lamina::detail::onnx {

struct DeclaredInput {
  std::string_view name;
  ElementType type;
  /// A symbolic axis has length 1 here.
  Layout layout;
  bool symbolic;
  Labels labels;
};

inline bool is_text(const NamedMessage& input) {
  return integer_in(tensor_type_of(input), TensorTypeField::elem_type) == string_code;
}

inline Names text_inputs(const GraphMessage& graph) {
  Names names;
  for (const NamedMessage& input : graph.inputs) {
    if (is_text(input)) names.push_back(input.name);
  }
  return names;
}

inline DeclaredInput declared_input(const NamedMessage& input, const GivenLengths& given, bool time_major,
                                    Categories& categories) {
  const std::string_view type = tensor_type_of(input);
  const std::optional<Dimensions> axes = given.of(input);
  if (!axes)
    throw Unsupported("it is not a tensor with a shape; give one with --shape or OnnxOptions::shapes");
  Integers lengths;
  Indices symbolic_axes;
  for (const Dimension& axis : *axes) {
    if (!axis.length) symbolic_axes.push_back(lengths.size());
    lengths.push_back(axis.length.value_or(1));
  }
  Layout layout{checked_shape(lengths)};
  if (layout.size() == 0) throw Unsupported(cat("its shape ", shape_text(lengths), " is empty; remove it"));
  // Once another input has fixed the batch, an axis that is still free is something else.
  const std::optional<std::size_t> batch_axis = likely_batch_axis(*axes);
  if (symbolic_axes.size() > (batch_axis && (*axes)[*batch_axis].length ? 0U : 1U))
    refuse_free_lengths(input.name, *axes, symbolic_axes);
  if (layout.rank() > 1) layout.batch_axis = time_major && layout.rank() == 3 ? 1 : 0;
  if (batch_axis) layout.batch_axis = batch_axis;
  if (!symbolic_axes.empty()) layout.batch_axis = symbolic_axes.front();
  const bool symbolic = !symbolic_axes.empty();
  if (!is_text(input))
    return {input.name, type_of_code(integer_in(type, TensorTypeField::elem_type)), layout, symbolic,
            nullptr};
  if (const Labels labels = categories.of(input.name))
    return {input.name, ElementType::int64, layout, symbolic, labels};
  throw Unsupported(
      "it is text that no OneHotEncoder or LabelEncoder lists the categories of; number it first");
}

/// The batch that a file was saved with. Inputs that agree on none are read as one example together.
inline std::size_t saved_batch(const std::vector<DeclaredInput>& inputs) {
  Indices batches;
  for (const DeclaredInput& input : inputs) {
    if (input.symbolic) return symbolic_batch;
    if (input.layout.batch_axis) batches.push_back(input.layout.shape[*input.layout.batch_axis]);
  }
  return !batches.empty() && batches == Indices(batches.size(), batches.front()) ? batches.front() : 1;
}

/// Adds `input` to the workspace's graph.
inline Tensor add_input(Workspace& workspace, const DeclaredInput& input, const ModelMessage& file) {
  Layout layout = input.layout;
  if (layout.batch_axis) {
    std::size_t& length = layout.shape[*layout.batch_axis];
    if (workspace.single_example() && length != 1) {
      layout.batch_axis.reset();
    } else {
      length = 1;
    }
  }
  Tensor x = Tensor{layout, &workspace, input.type}.with_labels(input.labels);
  x.value = workspace.graph.input(port_for(x, input.name, column_names(file, input.name, x.size())));
  workspace.spend(x.size());
  return x;
}

}  // namespace lamina::detail::onnx
