// The structure of an ONNX file. Every string_view points into the file's bytes; tensors, types and the
// values of attributes stay encoded until an output needs them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <lamina/onnx/format/fields.hpp>

namespace lamina::detail::onnx {

using Names = std::vector<std::string_view>;

inline bool is_among(std::string_view name, const Names& names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// An attribute, an initializer or an input.
struct NamedMessage {
  std::string_view name;
  std::string_view message;
};

struct GraphMessage;

struct NodeMessage {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;  ///< Empty for ONNX's own.
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<NamedMessage> attributes;
  std::vector<GraphMessage> subgraphs;
};

/// The main graph, a subgraph (named after its attribute) or the body of a function.
struct GraphMessage {
  std::string_view name;
  std::size_t encoded_size = 0;
  std::vector<NodeMessage> nodes;
  std::vector<NamedMessage> initializers;
  std::vector<NamedMessage> inputs;
  Names outputs;
  std::vector<NamedMessage> default_attributes;
};

struct ModelMessage {
  GraphMessage graph;
  std::optional<std::int64_t> opset;
  bool imports_opsets = false;
  std::unordered_map<std::string, GraphMessage> functions;
  std::unordered_map<std::string_view, std::string_view> metadata;
};

/// None, unless the file names just `width` columns of that port.
inline std::vector<std::string> column_names(const ModelMessage& model, std::string_view port,
                                             std::size_t width) {
  std::vector<std::string> names;
  while (true) {
    const auto entry = model.metadata.find(column_key(port, names.size()));
    if (entry == model.metadata.end()) return names.size() == width ? names : std::vector<std::string>{};
    names.emplace_back(entry->second);
  }
}

inline std::string function_key(std::string_view domain, std::string_view name, std::string_view overload) {
  return cat(domain, '\n', name, '\n', overload);
}

/// Such as `node "dense_1" (Gemm)`. Many exporters name only a node's outputs.
inline std::string describe(const NodeMessage& node) {
  const std::string kind = cat(excerpt(node.domain), node.domain.empty() ? "" : ".", excerpt(node.op_type));
  if (!node.name.empty() || node.outputs.empty()) return cat("node ", in_quotes(node.name), " (", kind, ')');
  return cat("the node that gives ", in_quotes(node.outputs.front()), " (", kind, ')');
}

class MessageParser {
 public:
  ModelMessage model(std::string_view message) {
    ModelMessage model;
    for_each_field(message, [&](const Field& field) {
      if (field.is(ModelField::graph)) {
        if (model.graph.encoded_size != 0) refuse_damaged("it has two graphs");
        model.graph = graph(field.bytes(), 0);
      }
      if (field.is(ModelField::functions)) add_function(model, counted(field));
      if (field.is(ModelField::metadata))
        model.metadata[bytes_in(counted(field), EntryField::key)] =
            bytes_in(field.bytes(), EntryField::value);
      if (!field.is(ModelField::opset_import)) return;
      model.imports_opsets = true;
      if (own_domain(bytes_in(field.bytes(), OpsetField::domain)).empty()) {
        model.opset = integer_in(field.bytes(), OpsetField::version);
      }
    });
    if (model.graph.outputs.empty()) refuse_damaged("it has no graph with outputs");
    if (!model.imports_opsets) refuse_damaged("it names no opset");
    return model;
  }

 private:
  static std::string_view own_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

  std::string_view counted(const Field& field) {
    require_record_count(++records_);
    return field.bytes();
  }

  template <class Name>
  NamedMessage named(const Field& field, Name name) {
    return {bytes_in(counted(field), name), field.bytes()};
  }

  GraphMessage graph(std::string_view message, std::size_t depth) {
    if (depth > max_nesting) refuse_damaged(cat("its graphs nest more than ", max_nesting, " deep"));
    GraphMessage graph;
    graph.encoded_size = message.size();
    for_each_field(message, [&](const Field& field) {
      if (field.is(GraphField::node)) graph.nodes.push_back(node(counted(field), depth));
      if (field.is(GraphField::initializer)) graph.initializers.push_back(named(field, TensorField::name));
      if (field.is(GraphField::input)) graph.inputs.push_back(named(field, ValueInfoField::name));
      if (field.is(GraphField::output)) graph.outputs.push_back(named(field, ValueInfoField::name).name);
    });
    return graph;
  }

  void add_function(ModelMessage& model, std::string_view message) {
    GraphMessage body;
    body.encoded_size = message.size();
    for_each_field(message, [&](const Field& field) {
      if (field.is(FunctionField::node)) body.nodes.push_back(node(counted(field), 0));
      if (field.is(FunctionField::input)) body.inputs.push_back({counted(field), {}});
      if (field.is(FunctionField::output)) body.outputs.push_back(counted(field));
      if (field.is(FunctionField::default_attribute)) {
        body.default_attributes.push_back(named(field, AttributeField::name));
      }
    });
    const std::string key =
        function_key(own_domain(bytes_in(message, FunctionField::domain)),
                     bytes_in(message, FunctionField::name), bytes_in(message, FunctionField::overload));
    model.functions[key] = std::move(body);
  }

  NodeMessage node(std::string_view message, std::size_t depth) {
    NodeMessage node;
    for_each_field(message, [&](const Field& field) {
      if (field.is(NodeField::input)) node.inputs.push_back(counted(field));
      if (field.is(NodeField::output)) node.outputs.push_back(counted(field));
      if (field.is(NodeField::name)) node.name = field.bytes();
      if (field.is(NodeField::op_type)) node.op_type = field.bytes();
      if (field.is(NodeField::domain)) node.domain = own_domain(field.bytes());
      if (field.is(NodeField::overload)) node.overload = field.bytes();
      if (field.is(NodeField::attribute)) node.attributes.push_back(named(field, AttributeField::name));
    });
    for (const NamedMessage& attribute : node.attributes) {
      const std::string_view subgraph = bytes_in(attribute.message, AttributeField::graph);
      if (subgraph.empty()) continue;
      node.subgraphs.push_back(graph(subgraph, depth + 1));
      node.subgraphs.back().name = attribute.name;
    }
    return node;
  }

  std::size_t records_ = 0;
};

}  // namespace lamina::detail::onnx
