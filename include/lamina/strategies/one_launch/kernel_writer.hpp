// Writes a kernel as calls of the functions in kernels/one_launch.
#pragma once

#include <bit>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <lamina/strategies/one_launch/epilogues.hpp>
#include <lamina/strategies/one_launch/tasks.hpp>
#include <lamina/strategies/tagged_words.hpp>

namespace lamina::detail::one_launch {

/// Where a kernel notes that a look-up was out of range.
enum class BadIndex : bool { workspace_flag, local_flag };

/// The statement that hands the `columns` of output `port`, which is `value`, to the caller.
using Deliver = std::function<std::string(std::size_t port, ValueId value, const std::string& columns)>;

/// Takes the parameters, and then the statements, in order. The RowLayout must outlive it.
class KernelWriter {
 public:
  KernelWriter(const RowLayout& layout, BadIndex bad_index)
      : layout_(&layout), writer_(layout.problem()), epilogues_(layout), bad_index_(bad_index) {
    define("GROUP", layout.shape().group).define("LOCAL_REALS", local_reals());
    define("LOCAL_BAD_INDEX", bad_index == BadIndex::local_flag);
    if (layout.shape().for_cpu()) {
      define("LANES", layout.lanes()).use("one_launch/dense_cpu.cl");
    } else {
      define("UNROLL", layout.unroll()).define("MOST_SPLIT_K", RowLayout::most_split_k);
      use("one_launch/dense_gpu.cl");
    }
    use("one_launch/stages.cl");
  }

  template <class Value>
  KernelWriter& define(std::string_view name, const Value& value) {
    writer_.define(name, value);
    return *this;
  }

  void use(std::string_view file) { includes_ += include(file); }

  /// `declaration` has two parameters for a tensor.
  void parameter(std::string declaration, Argument argument) {
    parameters_.push_back(std::move(declaration));
    writer_.argument(std::move(argument));
  }

  /// The parameters that `declare_row` needs.
  void row_parameters() {
    const auto pool = [](const ConstantPool& numbers, ElementType type) {
      return Argument{.type = Argument::Type::packed, .parameters = numbers.parameters(type)};
    };
    parameter("global const storage* weights", layout_->weights());
    parameter("global const real* reals", pool(scope().reals, real()));
    if (has_integers()) parameter("global const long* integers", pool(scope().integers, ElementType::int64));
    if (checks_indices() && bad_index_ == BadIndex::workspace_flag)
      parameter("global int* bad_index", {Argument::Type::bad_index});
  }

  /// The parameter `exchange`, through which `tasks` pass their results on.
  void exchange_parameter(const std::vector<Task>& tasks, bool uses_timer) {
    for (const Task& task : tasks) exchanged_.insert(task.received.begin(), task.received.end());
    define("HEADER", tagged_words::header).define("STOP_PLACE", tagged_words::stop_place);
    define("TIMER", uses_timer).define("POLL_NANOSECONDS", layout_->problem().device.is_cpu() ? 2 : 400);
    parameter("TaggedWords exchange",
              {.type = Argument::Type::state, .bytes = tagged_words::bytes(layout_->words())});
  }

  [[nodiscard]] bool checks_indices() const { return scope().checks_indices; }

  template <class... Parts>
  void line(const Parts&... parts) {
    body_ += cat(indent_, parts..., '\n');
  }

  /// Starts a block, which `close` ends.
  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts..., " {");
    indent_ += "  ";
  }

  void close() {
    indent_.resize(indent_.size() - 2);
    line('}');
  }

  /// Declares `row`, its local memory, and `layerN` for each dense stage.
  void declare_row() {
    const bool own_flag = checks_indices() && bad_index_ == BadIndex::local_flag;
    line("local real4 words[", layout_->words() / size_of(real()), "];");
    line("local real shared[GROUP];");
    if (local_reals() != 0) line("local real4 local_reals[LOCAL_REALS / 4];");
    if (own_flag) line("local int bad_index;");
    line("const Row row = {(local word*)words, shared, weights, ",
         local_reals() != 0 ? "(RealPool)local_reals" : "reals", has_integers() ? ", integers, " : ", 0, ",
         own_flag ? "&" : "", checks_indices() ? "bad_index" : "0", "};");
    for (const auto& [stage, dense] : layout_->dense()) {
      line("const DenseStage layer", stage, " = {.stage = ", stage,
           ", .input = ", layout_->place(dense.layer.input), ", .depth = ", dense.layer.depth,
           ", .columns = ", dense.layer.columns, ", .positions = ", dense.layer.positions,
           ", .step = ", dense.layer.step, ", .groups = ", dense.layer.groups,
           ", .group_step = ", dense.layer.group_step, ", .weights = ", dense.weights,
           ", .group_weights = ", layout_->weight_layout(dense.layer).group_elements(),
           ", .slice_columns = ", dense.slice_columns, ", .split_k = ", dense.split_k, "};");
    }
  }

  /// Opens the block of the work-groups that do `task`: those whose `group` is `first` or above.
  void open_task(const Task& task, std::size_t first) {
    open("if (group - ", first, "u < ", task.groups, "u)");
    if (!task.sliced) return;
    line("const uint slice = group - ", first, "u;");
    line("HeldWeights held;");
    line("hold_weights(&row, layer", *task.sliced, ", slice, &held);");
  }

  /// Waits, in `pass`, for what other tasks send.
  void receive(const Task& task) {
    for (const ValueId value : task.received)
      line("receive(&row, &pass, exchange, ", layout_->place(value), ", ", layout_->words(value), ");");
  }

  void compute(const Task& task) {
    for (const std::size_t stage : task.stages) compute_stage(stage);
    if (task.sliced) line("compute_slice(&row, layer", *task.sliced, ", slice, &held);");
  }

  /// Sends the results of `task` to the tasks that wait for them, and delivers those that are outputs.
  void hand_on(const Task& task, const Deliver& deliver) {
    const std::vector<ValueId> ports = port_values(graph());
    for (const ValueId value : task.results) {
      const std::string own = task.sliced ? cat("columns_of_slice(layer", *task.sliced, ", slice)")
                                          : cat("(Columns)(0, ", graph()[value].width, ')');
      if (exchanged_.contains(value)) line(send("exchange", value, own));
      for (std::size_t port = 0; port < ports.size(); ++port) {
        if (ports[port] == value) line(deliver(port, value, own));
      }
    }
  }

  /// The statement that sends some `columns` of `value` to the tagged words `to`.
  [[nodiscard]] std::string send(std::string_view to, ValueId value, const std::string& columns) const {
    return cat("send(&row, &pass, ", to, ", ", layout_->place(value), ", ", layout_->element_words(value),
               ", ", columns, ");");
  }

  /// Each row takes `groups` work-groups.
  Launch build(const std::string& name, std::size_t groups) {
    writer_.generate("generated/epilogue.cl", epilogues_.text());
    writer_.generate("generated/kernel.cl", cat(includes_, "\nKERNEL(GROUP) ", name, "(\n    ",
                                                join(parameters_, ",\n    "), ") {\n", body_, "}\n"));
    return writer_.build(name, include("generated/kernel.cl"),
                         {.group_size = layout_->shape().group, .tile_groups = groups});
  }

 private:
  [[nodiscard]] const Graph& graph() const { return layout_->problem().graph(); }
  [[nodiscard]] ElementType real() const { return layout_->problem().precision.real(); }
  [[nodiscard]] const ExpressionScope& scope() const { return epilogues_.scope(); }
  [[nodiscard]] bool has_integers() const { return scope().integers.size() != 0; }

  /// The constants to copy to local memory: all, if there is room and it is quick.
  [[nodiscard]] std::size_t local_reals() const {
    constexpr std::size_t most_per_item = 16;
    const std::size_t count = scope().reals.size();
    const bool copies = !layout_->shape().for_cpu() && count <= most_per_item * layout_->shape().group &&
                        layout_->problem().fits(1, layout_->local_bytes() + count * size_of(real()));
    return copies ? count : 0;
  }

  [[nodiscard]] std::string side_text(ValueId value, const MatMul::Side& side, std::size_t lines) const {
    return cat("(Side){", layout_->place(value), ", ", side.first, ", ", side.matrix_step, ", ",
               side.line_step, ", ", side.term_step, ", ", lines, '}');
  }

  void compute_stage(std::size_t index) {
    const Stage& stage = layout_->problem().schedule.stages[index];
    if (layout_->dense().contains(index)) return line("compute_dense(&row, layer", index, ");");
    if (!stage.head) return line("compute_expression(&row, ", index, ", ", graph()[stage.result].width, ");");
    const Node& head = graph()[*stage.head];
    const ValueId input = head.operands.front();
    if (const MatMul& shape = head.matmul; head.operation == Operation::matmul) {
      return line("compute_matmul(&row, ", index, ", ", shape.count, ", ", shape.depth, ", ",
                  side_text(input, shape.left, shape.rows), ", ",
                  side_text(head.operands.back(), shape.right, shape.columns), ");");
    }
    const std::size_t runs = graph()[input].width / head.span;
    // Each member reads its own columns, and then every member's result.
    const std::size_t balanced = std::size_t{1} << (std::bit_width(head.span) / 2U);
    const std::size_t team = smaller(balanced, std::bit_floor(larger(1, layout_->shape().group / runs)));
    line("compute_reduction(&row, (ReduceStage){.stage = ", index, ", .operation = ", run_rule_name(head),
         ", .input = ", layout_->place(input), ", .runs = ", runs, ", .span = ", head.span,
         ", .team = ", team, ", .epsilon = ", real_literal(head.epsilon, real()), "});");
  }

  const RowLayout* layout_;
  LaunchWriter writer_;
  Epilogues epilogues_;
  BadIndex bad_index_;
  std::set<ValueId> exchanged_;
  std::string includes_;
  std::vector<std::string> parameters_;
  std::string body_;
  std::string indent_ = "  ";
};

}  // namespace lamina::detail::one_launch
