// The files of external data that a model names, whether or not a load reads them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/onnx/format/messages.hpp>

namespace lamina::detail::onnx {

inline void add_location(std::string_view tensor, std::set<std::string_view>& locations) {
  for (const std::string_view entry : all_bytes_in(tensor, TensorField::external_data)) {
    if (bytes_in(entry, EntryField::key) == "location") locations.insert(bytes_in(entry, EntryField::value));
  }
}

inline void add_locations(const GraphMessage& graph, std::set<std::string_view>& locations) {
  for (const NamedMessage& initializer : graph.initializers) add_location(initializer.message, locations);
  for (const NodeMessage& node : graph.nodes) {
    for (const NamedMessage& attribute : node.attributes)
      add_location(bytes_in(attribute.message, AttributeField::tensor), locations);
    for (const GraphMessage& subgraph : node.subgraphs) add_locations(subgraph, locations);
  }
}

inline std::vector<std::string> external_files(const ModelMessage& model) {
  std::set<std::string_view> locations;
  add_locations(model.graph, locations);
  for (const auto& [key, body] : model.functions) add_locations(body, locations);
  return {locations.begin(), locations.end()};
}

}  // namespace lamina::detail::onnx
