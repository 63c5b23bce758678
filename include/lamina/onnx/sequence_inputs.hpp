// A fixed shape does not say where its batch is. The recurrent node that an input leads to does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <lamina/onnx/inputs.hpp>

namespace lamina::detail::onnx {

/// The tensors that lead to a recurrent node, by how it reads them.
struct SequenceTensors {
  /// With steps on axis 0, and the batch on axis 1.
  NameSet time_first;
  /// Given states and the input beside them. Their batch is on axis 1, however their shape is declared.
  NameSet with_states;
  /// With a number for each sequence.
  NameSet lengths;

  explicit SequenceTensors(const Nodes& nodes) {
    for (std::size_t i = nodes.size(); i-- > 0;) {
      const NodeMessage& node = *nodes[i];
      if (node.inputs.empty() || node.outputs.empty()) continue;
      if (is_among(node.op_type, {"LSTM", "GRU", "RNN"})) {
        mark_operands(node);
      } else {
        pass_marks_back(node);
      }
    }
  }

 private:
  void mark_operands(const NodeMessage& recurrent) {
    const auto& inputs = recurrent.inputs;
    if (inputs.size() > 4) lengths.insert(inputs[4]);
    if (std::any_of(recurrent.attributes.begin(), recurrent.attributes.end(), puts_batch_first)) return;
    time_first.insert(inputs.front());
    if (inputs.size() > 5) with_states.insert({inputs[0], inputs[5], inputs[smaller(6, inputs.size() - 1)]});
  }

  void pass_marks_back(const NodeMessage& node) {
    const auto is_with_states = [&](std::string_view name) { return with_states.contains(name); };
    if (is_among(node.op_type, {"Slice", "Split", "Gather", "Identity", "Cast"}) &&
        std::any_of(node.outputs.begin(), node.outputs.end(), is_with_states))
      with_states.insert(node.inputs.front());
    if (is_among(node.op_type, {"Cast", "Identity"}) && lengths.contains(node.outputs.front()))
      lengths.insert(node.inputs.front());
    if (!time_first.contains(node.outputs.front())) return;
    if (node.op_type == "Gather") time_first.insert(node.inputs.back());
    if (keeps_leading_axes(node.op_type)) time_first.insert(node.inputs.begin(), node.inputs.end());
  }

  static bool puts_batch_first(const NamedMessage& attribute) {
    return attribute.name == "layout" && integer_in(attribute.message, AttributeField::integer) != 0;
  }

  static bool keeps_leading_axes(std::string_view op_type) {
    return is_among(op_type,
                    {"Add", "Cast", "Clip", "Concat", "Div", "Dropout", "Elu", "Gelu", "Identity",
                     "LayerNormalization", "LeakyRelu", "MatMul", "Mul", "Relu", "Sigmoid", "Sub", "Tanh"});
  }
};

/// Where axis 0 is a single step, it stays the batch axis, and the whole input is one row.
inline void place_batch_of_sequences(const SequenceTensors& tensors, std::vector<DeclaredInput>& inputs) {
  for (DeclaredInput& input : inputs) {
    Layout& layout = input.layout;
    if (input.symbolic) continue;
    if (layout.rank() == 1 && tensors.lengths.contains(input.name)) layout.batch_axis = 0;
    const bool has_steps = layout.rank() == (is_real(input.type) ? 3 : 2) && layout.shape[0] > 1;
    if (has_steps && tensors.time_first.contains(input.name)) layout.batch_axis = 1;
  }
}

}  // namespace lamina::detail::onnx
