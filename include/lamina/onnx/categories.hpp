// A text input becomes one of integers: indices into the list of the texts that the file compares it with.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <lamina/onnx/order.hpp>
#include <lamina/onnx/tensor/tensor.hpp>

namespace lamina::detail::onnx {

/// Follows each text input to the encoders that read it. Inputs that are joined on the way share one list.
class Categories {
 public:
  Categories(const Names& text_inputs, const Nodes& sorted)
      : leaders_(counting(0, text_inputs.size())), lists_(text_inputs.size()) {
    if (text_inputs.empty()) return;
    for (std::size_t i = 0; i < text_inputs.size(); ++i) sources_.emplace(text_inputs[i], i);
    Nodes encoders;
    for (const NodeMessage* node : sorted) {
      if (is_among(node->op_type, {"LabelEncoder", "OneHotEncoder"})) {
        encoders.push_back(node);
      } else {
        pass_on(*node);
      }
    }
    std::vector<NameSet> seen(text_inputs.size());
    for (const NodeMessage* encoder : encoders) add_keys(*encoder, seen);
  }

  /// Null if nothing compares `input` with any text.
  Labels of(std::string_view input) { return lists_[leader(sources_.at(input))]; }

 private:
  std::size_t leader(std::size_t input) {
    while (leaders_[input] != input) input = leaders_[input] = leaders_[leaders_[input]];
    return input;
  }

  /// Any other operator only moves text, or else refuses it later.
  void pass_on(const NodeMessage& node) {
    std::optional<std::size_t> group;
    for (const std::string_view name : node.inputs) {
      const auto source = sources_.find(name);
      if (source == sources_.end()) continue;
      if (!group) group = leader(source->second);
      leaders_[leader(source->second)] = *group;
    }
    if (!group || is_among(node.op_type, {"Shape", "Size"})) return;
    for (const std::string_view name : node.outputs) sources_.emplace(name, *group);
  }

  void add_keys(const NodeMessage& encoder, std::vector<NameSet>& seen) {
    const auto source = encoder.inputs.empty() ? sources_.end() : sources_.find(encoder.inputs.front());
    if (source == sources_.end()) return;
    const std::size_t group = leader(source->second);
    for (const NamedMessage& attribute : encoder.attributes) {
      if (!is_among(attribute.name, {"cats_strings", "keys_strings"})) continue;
      for (const std::string_view key : all_bytes_in(attribute.message, AttributeField::texts)) {
        if (!lists_[group]) lists_[group] = std::make_shared<std::vector<std::string>>();
        if (seen[group].insert(key).second) lists_[group]->emplace_back(key);
      }
    }
  }

  /// For each tensor of text, an input that it comes from.
  std::unordered_map<std::string_view, std::size_t> sources_;
  /// For each input, another of its group, or itself if it leads that.
  Indices leaders_;
  /// By leader.
  std::vector<std::shared_ptr<std::vector<std::string>>> lists_;
};

}  // namespace lamina::detail::onnx
