// Which tensors of a file are answers to its inputs, rather than constants or random draws.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_set>

#include <lamina/onnx/order.hpp>

namespace lamina::detail::onnx {

inline bool is_random(std::string_view op_type) {
  return op_type.starts_with("Random") || op_type == "Multinomial" || op_type == "Bernoulli";
}

inline bool draws_at_random(const GraphMessage& graph);

inline bool draws_at_random(const NodeMessage& node) {
  return is_random(node.op_type) || std::any_of(node.subgraphs.begin(), node.subgraphs.end(),
                                                [](const auto& graph) { return draws_at_random(graph); });
}

inline bool draws_at_random(const GraphMessage& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(),
                     [](const auto& node) { return draws_at_random(node); });
}

/// The tensors that depend on an input, and on nothing random.
inline NameSet answers_in(const ModelMessage& model, const Nodes& sorted) {
  std::unordered_set<std::string> random_functions;
  for (const auto& [key, body] : model.functions) {
    if (draws_at_random(body)) random_functions.insert(key);
  }
  NameSet answers;
  NameSet draws;
  for (const NamedMessage& input : model.graph.inputs) answers.insert(input.name);
  for (const NodeMessage* node : sorted) {
    const Names read = names_read(*node);
    const auto reads = [&read](const NameSet& names) {
      return std::any_of(read.begin(), read.end(), [&](auto name) { return names.contains(name); });
    };
    if (reads(draws) || draws_at_random(*node) ||
        random_functions.contains(function_key(node->domain, node->op_type, node->overload))) {
      draws.insert(node->outputs.begin(), node->outputs.end());
    } else if (reads(answers)) {
      answers.insert(node->outputs.begin(), node->outputs.end());
    }
  }
  return answers;
}

}  // namespace lamina::detail::onnx
