// One load, from the bytes of a file to a Model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/model/model.hpp>
#include <lamina/model/rebuild.hpp>
#include <lamina/onnx/answers.hpp>
#include <lamina/onnx/format/external_files.hpp>
#include <lamina/onnx/format/other_formats.hpp>
#include <lamina/onnx/importer.hpp>
#include <lamina/onnx/inputs.hpp>
#include <lamina/onnx/precision.hpp>
#include <lamina/onnx/sequence_inputs.hpp>

namespace lamina::detail::onnx {

class Loader {
 public:
  Loader(const SharedBytes& bytes, std::optional<std::filesystem::path> path, const OnnxOptions& options)
      : options_(&options),
        file_(parse_model(bytes.view)),
        storage_(bytes, std::move(path), options, workspace_),
        importer_(file_, storage_, workspace_),
        sorted_(sorted_nodes(file_.graph)) {}

  // The members point at each other.
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;

  Model load() {
    if (file_.opset.value_or(oldest_opset) < oldest_opset) {
      throw ModelError(
          cat("its opset is ", *file_.opset, "; export it with opset ", oldest_opset, " or later"));
    }
    const Names wanted = wanted_outputs();
    const Dependencies needed = dependencies_of(sorted_, wanted);
    scope_.bind_initializers(file_.graph);
    add_inputs(needed);
    importer_.lower(scope_, needed.nodes);
    Model model = assemble(computable(wanted));
    if (options_->report != nullptr) {
      report_.external_files = external_files(file_);
      *options_->report = std::move(report_);
    }
    return model;
  }

 private:
  static void require_port_count(std::size_t count, std::string_view side) {
    if (count > max_ports) throw ModelError(cat("it has ", count, ' ', side, "; the limit is ", max_ports));
  }

  [[nodiscard]] Names wanted_outputs() const {
    const Names& all = file_.graph.outputs;
    require_port_count(all.size(), "outputs");
    std::vector<Port> ports;
    for (const std::string_view name : all) ports.push_back({std::string{name}});
    Names wanted;
    for (const std::string& name : options_->outputs)
      wanted.push_back(all[index_of_port(ports, name, "output")]);
    return wanted.empty() ? all : wanted;
  }

  void add_inputs(const Dependencies& needed) {
    // Old files list their initializers as inputs too.
    std::erase_if(file_.graph.inputs,
                  [&](const NamedMessage& input) { return scope_.names.contains(input.name); });
    require_port_count(file_.graph.inputs.size(), "inputs");
    const SequenceTensors sequences{sorted_};
    Categories categories{text_inputs(file_.graph), sorted_};
    const GivenLengths given{file_.graph.inputs, options_->shapes};
    std::vector<DeclaredInput> declared;
    for (const NamedMessage& input : file_.graph.inputs) {
      if (!needed.names.contains(input.name)) continue;
      const auto problem =
          importer_.attempt([&] { return cat("the input ", in_quotes(input.name)); },
                            [&] {
                              declared.push_back(declared_input(
                                  input, given, sequences.with_states.contains(input.name), categories));
                            });
      if (problem) scope_.bind(input.name, {.problem = problem});
    }
    place_batch_of_sequences(sequences, declared);
    workspace_.batch = saved_batch(declared);
    for (const DeclaredInput& input : declared)
      scope_.bind(input.name, {.tensor = add_input(workspace_, input, file_)});
  }

  /// The problem that keeps `name` from being an output, if there is one.
  std::optional<std::size_t> problem_of(std::string_view name) {
    const Binding& binding = importer_.resolve(scope_, name);
    if (binding.problem) return binding.problem;
    const auto check = [&] {
      if (!binding.tensor) throw Unsupported("its node does not give it");
      if (binding.tensor->counts_rows()) refuse_mixing("it holds the size of the batch");
      if (numbers_rows(binding.tensor)) refuse_mixing("it holds the number of the row");
      if (binding.tensor->size() == 0) throw Unsupported("it is empty");
    };
    return importer_.attempt([&] { return cat("the output ", in_quotes(name)); }, check);
  }

  [[nodiscard]] const Tensor& tensor(std::string_view name) const { return *scope_.names.at(name).tensor; }

  /// Those of `wanted` that the Model gets. Throws if a requested one is not among them, or none is.
  Names computable(const Names& wanted) {
    const bool requested = !options_->outputs.empty();
    Names kept;
    std::optional<NameSet> answers;
    for (const std::string_view name : wanted) {
      if (const auto problem = problem_of(name)) {
        if (!answers) answers = answers_in(file_, sorted_);
        report_.left_out.push_back(
            {std::string{name}, importer_.problems()[*problem], answers->contains(name)});
      } else if (!requested && !tensor(name).has_rows()) {
        report_.left_out.push_back(
            {std::string{name}, "it is a constant; request it by name to get it in every row"});
      } else {
        kept.push_back(name);
      }
    }
    const bool has_rows =
        std::any_of(kept.begin(), kept.end(), [&](auto name) { return tensor(name).has_rows(); });
    if (has_rows && (!requested || report_.left_out.empty())) return kept;
    if (importer_.problems().empty())
      throw ModelError("no output depends on an input; include one that does");
    throw ModelError(cat("lamina cannot run this model:\n  ", join(importer_.problems(), "\n  "),
                         "\nExport it without these, or request only outputs that do not need them.",
                         advice_on_lengths()));
  }

  /// What seems to mix rows may work along a free length that was taken for the batch.
  [[nodiscard]] std::string advice_on_lengths() const {
    if (workspace_.batch != symbolic_batch || !importer_.has_mixed_rows()) return {};
    for (const NamedMessage& input : file_.graph.inputs) {
      const Dimensions axes = declared_dimensions(input).value_or(Dimensions{});
      const auto is_free = [](const Dimension& axis) { return axis.was_free; };
      if (likely_batch_axis(axes) || std::count_if(axes.begin(), axes.end(), is_free) != 1) continue;
      return cat("\nIf the free axis of ", in_quotes(input.name), ", ", shape_text(axes),
                 ", is not the batch, ", shape_remedy(input.name, axes, std::nullopt), '.');
    }
    return {};
  }

  /// The model of `outputs`, without the inputs and nodes that only others needed.
  Model assemble(const Names& outputs) {
    Graph& all = workspace_.graph;
    const bool lacks_answer =
        std::any_of(report_.left_out.begin(), report_.left_out.end(),
                    [](const OnnxReport::Omission& output) { return output.is_answer; });
    for (const std::string_view name : outputs) {
      const Tensor& x = tensor(name);
      Port port = port_for(x, name, column_names(file_, name, x.size()));
      port.needs_name = lacks_answer;
      all.output(std::move(port), value_in(all, x));
    }
    const NameSet read = dependencies_of(sorted_, outputs).names;
    for (const NamedMessage& input : file_.graph.inputs) {
      if (!read.contains(input.name)) report_.unused_inputs.emplace_back(input.name);
    }
    const ElementType precision = settle_precision(all, workspace_.types);
    const auto is_read = [&](const Port& input) { return read.contains(input.name); };
    return {without_idle_roundings(rebuild(all, copy_node, is_read)), precision};
  }

  const OnnxOptions* options_;
  ModelMessage file_;
  Workspace workspace_;
  Storage storage_;
  Importer importer_;
  Nodes sorted_;
  Scope scope_;
  OnnxReport report_;
};

}  // namespace lamina::detail::onnx
