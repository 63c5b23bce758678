// A fixed shape does not say where its batch is. The recurrent node that an input leads to does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <lamina/onnx/inputs.hpp>

namespace lamina::detail::onnx {

struct SequenceTensors {
  /// With steps on axis 0, and the batch on axis 1.
  NameSet time_first;
  /// With a number for each sequence.
  NameSet lengths;

  explicit SequenceTensors(const Nodes& nodes) {
    for (std::size_t i = nodes.size(); i-- > 0;) {
      const NodeMessage& node = *nodes[i];
      if (node.inputs.empty() || node.outputs.empty()) continue;
      if (is_among(node.op_type, {"LSTM", "GRU", "RNN"})) {
        if (std::none_of(node.attributes.begin(), node.attributes.end(), puts_batch_first))
          time_first.insert(node.inputs.front());
        if (node.inputs.size() > 4) lengths.insert(node.inputs[4]);
      }
      if (is_among(node.op_type, {"Cast", "Identity"}) && lengths.contains(node.outputs.front()))
        lengths.insert(node.inputs.front());
      if (!time_first.contains(node.outputs.front())) continue;
      if (node.op_type == "Gather") time_first.insert(node.inputs.back());
      if (keeps_leading_axes(node.op_type)) time_first.insert(node.inputs.begin(), node.inputs.end());
    }
  }

 private:
  static bool keeps_leading_axes(std::string_view op_type) {
    return is_among(op_type,
                    {"Add", "Cast", "Clip", "Concat", "Div", "Dropout", "Elu", "Gelu", "Identity",
                     "LayerNormalization", "LeakyRelu", "MatMul", "Mul", "Relu", "Sigmoid", "Sub", "Tanh"});
  }
};

/// Where axis 0 is a single step, it stays the batch axis, and the whole input is one row.
inline void place_batch_of_sequences(const Nodes& nodes, std::vector<DeclaredInput>& inputs) {
  const SequenceTensors tensors{nodes};
  for (DeclaredInput& input : inputs) {
    Layout& layout = input.layout;
    if (input.symbolic) continue;
    if (layout.rank() == 1 && tensors.lengths.contains(input.name)) layout.batch_axis = 0;
    const bool has_steps = layout.rank() == (is_real(input.type) ? 3 : 2) && layout.shape[0] > 1;
    if (has_steps && tensors.time_first.contains(input.name)) layout.batch_axis = 1;
  }
}

}  // namespace lamina::detail::onnx
