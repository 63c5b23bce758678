// Lowering the nodes of an ONNX graph. It goes on past unsupported ones, to report them all at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <lamina/onnx/loops.hpp>
#include <lamina/onnx/lower_node.hpp>
#include <lamina/onnx/operators/table.hpp>
#include <lamina/onnx/order.hpp>

namespace lamina::detail::onnx {

/// What a name stands for. With none of the three, it is an optional input that was left out.
struct Binding {
  std::optional<Tensor> tensor = {};
  /// The index of the first problem that keeps it from being computed.
  std::optional<std::size_t> problem = {};
  /// An initializer that nothing has read yet.
  std::optional<std::string_view> stored = {};
};

using Bindings = std::vector<Binding>;

/// The names of one graph, branch or function call.
struct Scope {
  Scope* outer = nullptr;
  std::size_t depth = 0;
  /// Those of the function call, to which the nodes of its body can refer.
  std::unordered_map<std::string_view, std::string_view> attributes = {};
  std::unordered_map<std::string_view, Binding> names = {};

  void bind(std::string_view name, Binding binding) {
    if (name.empty() || names.emplace(name, std::move(binding)).second) return;
    throw ModelError(cat("two tensors are named ", in_quotes(name), "; export the model again"));
  }

  void bind_initializers(const GraphMessage& graph) {
    for (const NamedMessage& initializer : graph.initializers)
      bind(initializer.name, {.stored = initializer.message});
  }
};

class Importer {
 public:
  Importer(const ModelMessage& model, Storage& storage, Workspace& workspace)
      : model_(&model), storage_(&storage), workspace_(&workspace) {}

  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] bool has_mixed_rows() const {
    return std::any_of(causes_.begin(), causes_.end(), [](Cause cause) { return cause != Cause::other; });
  }

  /// Runs `step`. If that meets something unsupported, it becomes a problem of `subject`, and is returned.
  template <class Subject, class Step>
  std::optional<std::size_t> attempt(const Subject& subject, const Step& step) {
    try {
      step();
      return std::nullopt;
    } catch (const Unsupported& refusal) {
      problems_.push_back(cat(subject(), ": ", refusal.what()));
      causes_.push_back(refusal.cause);
      workspace_->spend(problems_.back().size());
      return problems_.size() - 1;
    } catch (const Error& error) {
      throw ModelError(cat(subject(), ": ", error.what()));
    }
  }

  const Binding& resolve(Scope& scope, std::string_view name) {
    const auto found = scope.names.find(name);
    if (found == scope.names.end()) {
      if (scope.outer != nullptr) return resolve(*scope.outer, name);
      throw ModelError(cat("nothing gives the tensor ", in_quotes(name), "; export the model again"));
    }
    Binding& binding = found->second;
    if (const auto stored = std::exchange(binding.stored, std::nullopt)) {
      binding.problem = attempt([&] { return cat("the tensor ", in_quotes(name)); },
                                [&] { binding.tensor = decode_tensor(*stored, *storage_, *workspace_); });
    }
    return binding;
  }

  void lower(Scope& scope, const Nodes& nodes) {
    for (const NodeMessage* node : nodes) {
      workspace_->spend_on_nodes(1 + node->inputs.size() + node->outputs.size());
      Bindings outputs;
      const auto problem = attempt([&] { return describe(*node); }, [&] { outputs = lower(scope, *node); });
      outputs.resize(node->outputs.size(), {.problem = problem});
      for (std::size_t i = 0; i < outputs.size(); ++i) scope.bind(node->outputs[i], std::move(outputs[i]));
    }
  }

 private:
  Bindings lower(Scope& scope, const NodeMessage& node) {
    Bindings inputs;
    for (const std::string_view name : node.inputs)
      inputs.push_back(name.empty() ? Binding{} : resolve(scope, name));
    const auto function = model_->functions.find(function_key(node.domain, node.op_type, node.overload));
    const Operator* op = find_operator(node.domain, node.op_type);
    if (op == nullptr && function != model_->functions.end())
      return call(scope, node, function->second, inputs);
    if (op == nullptr && (!is_among(node.op_type, {"If", "Loop", "Scan"}) || !node.domain.empty())) {
      throw Unsupported(node.op_type.starts_with("Random") ? "it is random"
                                                           : "this operator is not supported");
    }
    // A batch of one row holds the same numbers with its axis as without.
    if (op == nullptr && tests_batch_size(inputs) && is_optional_squeeze(node))
      return branch(scope, node, false);
    Arguments arguments;
    Indices blocked;
    for (const Binding& input : inputs) {
      if (input.problem) blocked.push_back(arguments.size());
      arguments.push_back(input.tensor);
    }
    if (node.domain.empty() && !model_->opset) refuse_damaged("it names no opset for ONNX's own operators");
    const Call::Site site{
        workspace_, storage_, model_->opset.value_or(0), node.outputs, attributes_of(scope, node), blocked};
    if (!blocked.empty()) {
      if (op != nullptr) look_for_obstacle(*op, site, std::move(arguments));
      return Bindings(node.outputs.size(), {.problem = inputs[blocked.front()].problem});
    }
    if (op == nullptr && node.op_type != "If") return repeat(scope, node, {site, std::move(arguments)});
    if (op == nullptr) return branch(scope, node, known_scalar(Call{site, arguments}[0]) != 0);
    Bindings outputs;
    for (const Tensor& result : lower_node(*op, site, std::move(arguments)))
      outputs.push_back({.tensor = result});
    return outputs;
  }

  [[nodiscard]] bool tests_batch_size(const Bindings& inputs) const {
    const std::optional<std::size_t> problem = inputs.empty() ? std::nullopt : inputs.front().problem;
    return problem && causes_[*problem] == Cause::batch_size;
  }

  /// Replaces references to the attributes of the enclosing function call.
  std::vector<NamedMessage> attributes_of(const Scope& scope, const NodeMessage& node) {
    std::vector<NamedMessage> attributes;
    for (const NamedMessage& attribute : node.attributes) {
      const std::string_view reference = bytes_in(attribute.message, AttributeField::reference);
      const auto referred = scope.attributes.find(reference);
      if (!reference.empty() && referred == scope.attributes.end()) continue;
      attributes.push_back({attribute.name, reference.empty() ? attribute.message : referred->second});
      workspace_->spend(attributes.back().message.size());
    }
    return attributes;
  }

  /// PyTorch writes an If where a length decides what to do, as in squeeze; that is known while loading.
  Bindings branch(Scope& scope, const NodeMessage& node, bool condition) {
    for (const GraphMessage& subgraph : node.subgraphs) {
      if (subgraph.name != (condition ? "then_branch" : "else_branch")) continue;
      workspace_->spend_on_nodes(scope.attributes.size());
      return lower_body({&scope, scope.depth + 1, scope.attributes}, subgraph);
    }
    throw ModelError("one of its branches is missing");
  }

  /// A Loop or a Scan. What no step changes is lowered once, so that the steps share their weights.
  Bindings repeat(Scope& scope, const NodeMessage& node, Call call) {
    const bool is_loop = node.op_type == "Loop";
    if (node.subgraphs.size() != 1 || node.subgraphs.front().inputs.size() != node.inputs.size())
      throw ModelError("it needs a body with an input for each of its own");
    const GraphMessage& body = node.subgraphs.front();
    Scope outer{&scope, scope.depth + 1, scope.attributes};
    outer.bind_initializers(body);
    NameSet varying;
    for (std::size_t i = 0; i < body.inputs.size(); ++i) {
      const std::string_view name = body.inputs[i].name;
      const bool is_passed_on = is_loop && i >= 2 && i <= body.outputs.size() && body.outputs[i - 1] == name;
      if (is_passed_on) outer.bind(name, {.tensor = call.shape_input(i)});
      if (!is_passed_on) varying.insert(name);
    }
    const BodyNodes nodes{body, varying};
    lower(outer, nodes.fixed);
    const LoopBody step = [&](const Tensors& inputs) {
      workspace_->spend_on_nodes(1 + inputs.size() + body.outputs.size() + scope.attributes.size());
      Scope inner{&outer, outer.depth, scope.attributes};
      for (std::size_t i = 0; i < inputs.size(); ++i) inner.bind(body.inputs[i].name, {.tensor = inputs[i]});
      lower(inner, nodes.varying);
      Tensors outputs;
      for (const std::string_view name : body.outputs) {
        const std::optional<Tensor>& output = resolve(inner, name).tensor;
        if (!output) throw Unsupported("its body cannot be computed");
        outputs.push_back(*output);
      }
      return outputs;
    };
    Bindings outputs;
    for (const Tensor& result : (is_loop ? lower_loop : lower_scan)(call, node.inputs.size(), step))
      outputs.push_back({.tensor = result});
    return outputs;
  }

  Bindings call(const Scope& scope, const NodeMessage& node, const GraphMessage& body, Bindings inputs) {
    Scope inner{.depth = scope.depth + 1};
    workspace_->spend_on_nodes(body.inputs.size() + body.default_attributes.size());
    for (const NamedMessage& attribute : body.default_attributes)
      inner.attributes[attribute.name] = attribute.message;
    for (const NamedMessage& attribute : attributes_of(scope, node))
      inner.attributes[attribute.name] = attribute.message;
    inputs.resize(body.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) inner.bind(body.inputs[i].name, std::move(inputs[i]));
    return lower_body(std::move(inner), body);
  }

  Bindings lower_body(Scope scope, const GraphMessage& body) {
    if (scope.depth > max_nesting)
      throw ModelError(cat("functions and branches nest more than ", max_nesting, " deep"));
    workspace_->spend(body.encoded_size);
    scope.bind_initializers(body);
    lower(scope, dependencies_of(sorted_nodes(body), body.outputs).nodes);
    Bindings outputs;
    for (const std::string_view name : body.outputs) outputs.push_back(resolve(scope, name));
    return outputs;
  }

  const ModelMessage* model_;
  Storage* storage_;
  Workspace* workspace_;
  std::vector<std::string> problems_;
  std::vector<Cause> causes_;
};

}  // namespace lamina::detail::onnx
