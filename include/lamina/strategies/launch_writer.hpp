#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/emit/expression.hpp>
#include <lamina/emit/launch.hpp>
#include <lamina/strategies/layer.hpp>

namespace lamina::detail {

/// Puts a Launch together: constants, then arguments in the order of the kernel's parameters, then the
/// epilogue.
class LaunchWriter {
 public:
  explicit LaunchWriter(const Problem& problem, bool nvidia_ptx = false)
      : problem_(&problem),
        math_{problem.precision.fast || problem.precision.storage == ElementType::float16,
              problem.precision.fast, nvidia_ptx} {}

  template <class Value>
  LaunchWriter& define(std::string_view name, const Value& value) {
    constants_ += detail::define(name, value);
    return *this;
  }

  /// Text that the kernel includes as `path`.
  LaunchWriter& generate(std::string path, std::string text) {
    generated_[std::move(path)] = std::move(text);
    return *this;
  }

  LaunchWriter& build_options(std::string_view options) {
    launch_.source.options = options;
    return *this;
  }

  /// Lets kernels/common/team.cl use sub-groups.
  LaunchWriter& use_sub_groups() { return build_options(problem_->device.capabilities.sub_group_options); }

  /// For instructions that pass through the compiler in disguise.
  LaunchWriter& patch_binary(BinaryPatch patch) {
    launch_.source.patch = patch;
    return *this;
  }

  LaunchWriter& argument(Argument argument) {
    launch_.arguments.push_back(std::move(argument));
    return *this;
  }

  [[nodiscard]] ExpressionScope& scope() { return scope_; }

  LaunchWriter& rows() { return argument({Argument::Type::rows}); }
  LaunchWriter& tensor(ValueId value) { return argument({Argument::Type::tensor, value}); }

  /// Writes `epilogue` (see kernels/common/epilogue.cl) for `count` stages, and adds its arguments. With
  /// `lanes` above 1, and where the stage allows it, there is `epilogue_lanes` too.
  LaunchWriter& epilogue(std::size_t first, std::size_t count = 1, std::size_t lanes = 1) {
    const Graph& graph = problem_->graph();
    const Stage& last = problem_->schedule.stages[first + count - 1];
    const bool has_lanes = lanes > 1 && count == 1 && ExpressionWriter::has_vector_form(graph, last);
    const ReadStored read = tensor_reader();
    constexpr std::string_view where = "uint row, uint column";
    std::string functions = stage_function("epilogue", where, first, count, 1, read);
    if (has_lanes) functions += stage_function("epilogue_lanes", where, first, count, lanes, read);
    define("EPILOGUE_HAS_LANES", has_lanes)
        .define("INTEGER_RESULT", graph[last.result].kind == Kind::integer)
        .define("WIDE_RESULT", graph[last.result].wide);
    return custom_epilogue(functions);
  }

  /// Puts a function that `stage_function` wrote beside the epilogue, which must be written afterwards.
  void add_function(const std::string& function) { added_functions_ += function; }

  /// Makes `functions`, which `stage_function` wrote, the kernel's epilogue, and adds their arguments.
  LaunchWriter& custom_epilogue(const std::string& functions) {
    add_epilogue_arguments();
    return generate("generated/epilogue.cl",
                    "#pragma once\n" + scope_.functions.definitions(math_) + added_functions_ + functions);
  }

  /// A function of `layer`, `head` and the parameters `where`, which include `column`, and then those of the
  /// epilogue.
  std::string stage_function(std::string_view name, std::string_view where, std::size_t first,
                             std::size_t count, std::size_t lanes, const ReadStored& read) {
    const Graph& graph = problem_->graph();
    const ComputeType type{Kind::real, problem_->precision.real() == ElementType::float64, lanes};
    const Stage& last = problem_->schedule.stages[first + count - 1];
    const Kind head = last.head ? graph[*last.head].kind : Kind::real;
    std::string text = cat("INLINE ", type.with(graph[last.result].kind).name(), ' ', name, "(int layer, ",
                           type.with(head).name(), " head, ", where, ", EPILOGUE_PARAMETERS) {\n");
    for (std::size_t layer = 0; layer < count; ++layer) {
      const std::string body =
          ExpressionWriter{graph, problem_->schedule.stages[first + layer], type, scope_, read}.body();
      text += layer + 1 < count ? cat("  if (layer == ", layer, ") {\n", body, "  }\n") : body;
    }
    return text + "}\n";
  }

  /// Makes `value` an argument of the epilogue. Tensors are numbered within the kernel, so that equal layers
  /// share a program.
  std::string tensor_start(ValueId value) {
    const std::string name = cat('v', read_.emplace(value, read_.size()).first->second);
    return cat(name, " + ", name, "_offset");
  }

  std::string read_tensor(ValueId value, std::string_view row, const std::string& column, std::size_t lanes) {
    const std::string address =
        cat(tensor_start(value), " + ", row, " * ", problem_->stride(value), "u + ", column);
    const Node& node = problem_->graph()[value];
    if (node.kind == Kind::integer || node.wide)
      return lanes == 1 ? cat("*(", address, ')') : cat("vload", lanes, "(0, ", address, ')');
    return lanes == 1 ? cat("LOAD(", address, ')') : cat("LOAD_LANES(", lanes, ", ", address, ')');
  }

  /// For a function that has the parameter `row`.
  ReadStored tensor_reader() {
    return [this](ValueId value, const std::string& column, std::size_t lanes) {
      return read_tensor(value, "row", column, lanes);
    };
  }

  /// `restrict` lets NVIDIA's compiler load ahead of stores. In an inlined function, Oclgrind cannot run it.
  [[nodiscard]] std::string pointer_to(std::string_view type) const {
    return cat("global const ", type, math_.nvidia_ptx ? "* restrict" : "*");
  }

  /// Puts `packed` in the buffer of the epilogue's `reals`, and returns its index there.
  std::size_t append_to_reals(const Argument& packed) {
    constexpr std::size_t alignment = 512;
    return append_parameters(launch_.arguments[reals_argument_].parameters, packed.parameters, alignment) /
           size_of(problem_->precision.real());
  }

  /// `text` is the `include` of the kernel's file.
  Launch build(std::string kernel, const std::string& text, Geometry geometry) {
    define("STORAGE_BITS", 8 * size_of(problem_->precision.storage));
    if (const std::size_t lanes = problem_->device.capabilities.fixed_lanes) define("FIXED_LANES", lanes);
    launch_.source.text = assemble(constants_ + text, generated_);
    launch_.kernel = std::move(kernel);
    launch_.geometry = geometry;
    return std::move(launch_);
  }

 private:
  void add_epilogue_arguments() {
    std::vector<std::string> parameters;
    std::vector<std::string> names;
    const auto declare = [&](std::string_view type, const std::string& name) {
      parameters.push_back(cat(type, ' ', name));
      names.push_back(name);
    };
    const auto add_pool = [&](std::string_view type, const std::string& name, const ConstantPool& pool,
                              ElementType stored) {
      declare(pointer_to(type), name);
      argument({.type = Argument::Type::packed, .parameters = pool.parameters(stored)});
    };
    reals_argument_ = launch_.arguments.size();
    add_pool("real", "reals", scope_.reals, problem_->precision.real());
    if (scope_.integers.size() != 0) add_pool("long", "integers", scope_.integers, ElementType::int64);
    if (scope_.checks_indices) {
      declare("global int*", "bad_index");
      argument({Argument::Type::bad_index}).define("BAD_INDEX", "atomic_or(bad_index, 1)");
    }
    std::vector<ValueId> in_order(read_.size());
    for (const auto& [value, number] : read_) in_order[number] = value;
    for (std::size_t number = 0; number < in_order.size(); ++number) {
      const ElementType stored = problem_->precision.stored_type(problem_->graph()[in_order[number]]);
      declare(pointer_to(opencl_name(stored)), cat('v', number));
      declare("ulong", cat('v', number, "_offset"));
      tensor(in_order[number]);
    }
    define("EPILOGUE_PARAMETERS", join(parameters)).define("EPILOGUE_ARGUMENTS", join(names));
  }

  const Problem* problem_;
  MathMode math_;
  Launch launch_;
  ExpressionScope scope_;
  std::map<ValueId, std::size_t> read_;
  std::size_t reals_argument_ = 0;
  std::string constants_;
  std::string added_functions_;
  GeneratedFiles generated_;
};

}  // namespace lamina::detail
