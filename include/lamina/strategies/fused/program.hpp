// A TileLayout as a launch: the host's side of kernels/fused.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lamina/strategies/fused/layout.hpp>
#include <lamina/strategies/fused/unit.hpp>

namespace lamina::detail::fused {

/// Writes `run_stages`. The TileLayout must outlive it.
class TileWriter {
 public:
  explicit TileWriter(const TileLayout& layout)
      : layout_(&layout), problem_(&layout.problem()), writer_(writer_for(*problem_, shape())) {}

  /// `kernel` includes the file that calls it, if that is not the usual one.
  Launch launch(std::string kernel = {}) && {
    writer_.rows();
    describe_layers();
    describe_values();
    if (layout_->shares() > 1) add_exchange_arguments();
    body_ += cat("\n  Weights next;\n  start_layer(&next, tile, ", layer_from(0), ");\n");
    for (std::size_t stage = 0; stage < stages().size(); ++stage) call_stage(stage);

    write_epilogue();
    writer_.generate(
        "generated/stages.cl",
        cat(includes_, "INLINE bool run_stages(Tile tile, TILE_PARAMETERS, EPILOGUE_PARAMETERS) {\n", body_,
            "  return true;\n}\n"));
    writer_.define("TILE_PARAMETERS", join(parameters_)).define("TILE_ARGUMENTS", join(arguments_));
    writer_.define("PACKETS", layout_->packets()).define("LOCAL_REALS", local_reals());
    writer_.define("WEIGHT_GROUPS", layout_->region().groups());
    const std::string unit = write_unit(writer_, *problem_, shape());
    if (kernel.empty())
      kernel = include(layout_->shares() > 1 ? "fused/shared_kernel.cl" : "fused/kernel.cl");
    return writer_.build("fused_tile", unit + kernel,
                         {shape().group, shape().batch_rows(), layout_->tile_groups()});
  }

 private:
  [[nodiscard]] const Shape& shape() const { return layout_->shape(); }
  [[nodiscard]] const std::vector<RegionStage>& stages() const { return layout_->region().stages(); }
  [[nodiscard]] const std::vector<RegionValue>& values() const { return layout_->region().values(); }

  void declare(std::string_view type, const std::string& name) {
    parameters_.push_back(cat(type, ' ', name));
    arguments_.push_back(name);
  }

  /// Returns the address of its first element.
  std::string add_tensor(std::string_view type, const std::string& name, Argument argument) {
    declare(type, name);
    declare("ulong", name + "_offset");
    writer_.argument(std::move(argument));
    return cat(name, " + ", name, "_offset");
  }

  void describe_layers() {
    Argument weights{Argument::Type::packed};
    std::map<PlacedParameter, std::size_t> first_bytes;  // Layers that share their weights have them once.
    for (std::size_t stage = 0; stage < stages().size(); ++stage) {
      if (!stages()[stage].is_dense()) continue;
      const Layer layer = layer_at(problem_->schedule, layout_->region().first() + stage);
      const TokenStage& tokens = stages()[stage].tokens;
      const WeightLayout order = weight_layout(*problem_, shape(), layer, tokens.taps);
      const ParameterBuffer own = packed_weights(layer, order).parameters;
      const auto [entry, is_new] = first_bytes.try_emplace(own.front());
      if (is_new) entry->second = append_parameters(weights.parameters, own);
      const StageLayout& how = layout_->stages()[stage];
      body_ += cat("  const Dense layer", stage, " = {w + ",
                   entry->second / size_of(problem_->precision.storage), " + tile.group * ",
                   order.group_elements(), ", ", larger(layer.depth, tokens.taps * order.padded_tap), ", ",
                   layer.columns, ", ", how.strips, ", ", how.split_k, ", ", how.scratch, ", ", how.shares,
                   ", ", how.in_place, ", ", order.padded_tap / shape().step_depth(problem_->precision), ", ",
                   tokens.operand.spacing, "};\n");
    }
    body_ += "  const Dense no_layer = {w, 1, 0, 1, 1, 0, 1, 0};\n";
    declare("global const storage*", "w");
    writer_.argument(std::move(weights));
  }

  /// The first dense layer from `stage` on.
  [[nodiscard]] std::string layer_from(std::size_t stage) const {
    while (stage < stages().size() && !stages()[stage].is_dense()) ++stage;
    return stage < stages().size() ? cat("layer", stage) : "no_layer";
  }

  /// The address and the stride of a stage's result in global memory; empty if it is not needed there.
  std::string destination(std::size_t index) {
    const RegionValue& value = values()[index];
    if (value.readers_after != 0) {
      return cat(add_tensor("global storage*", cat('y', index), {Argument::Type::tensor, value.id}), ", ",
                 problem_->stride(value.id));
    }
    if (!layout_->exchanges(value.first_stage)) return {};
    const std::size_t column =
        std::exchange(between_width_, between_width_ + round_up(value.width, between_step));
    return cat("between + between_offset + ", column, ", BETWEEN_STRIDE");
  }

  void describe_values() {
    for (std::size_t index = 0; index < values().size(); ++index) {
      const RegionValue& value = values()[index];
      const std::optional<std::size_t> rest = layout_->rest_place(index);
      body_ += cat("  const Value value", index, " = {", value.width, ", ", layout_->place(index), ", ",
                   rest ? cat(*rest) : "NOWHERE", ", ", value.group_step, ", ", value.view.tokens, ", ",
                   value.view.spacing, "};\n");
      if (!value.is_loaded) {
        destinations_.push_back(destination(index));
        continue;
      }
      const std::string tensor =
          add_tensor(writer_.pointer_to("storage"), cat('x', index), {Argument::Type::tensor, value.id});
      loads_[value.first_stage] +=
          cat("  load_value(tile, value", index, ", ", tensor, ", ", problem_->stride(value.id), ", ",
              problem_->schedule.windows_of(value.id), ");\n");
    }
  }

  void add_exchange_arguments() {
    const std::size_t element = size_of(problem_->precision.storage);
    const std::size_t marks = stages().size() * layout_->shares();
    const std::size_t stride = between_width_ + round_up(marks * sizeof(cl_ulong) / element, between_step);
    add_tensor("global storage*", "between", {Argument::Type::scratch, 0, stride * element});
    declare("ulong", "stamp");
    writer_.argument({Argument::Type::stamp});
    writer_.define("SHARES", layout_->shares()).define("PATIENCE", problem_->device.capabilities.patience);
    writer_.define("BETWEEN_STRIDE", stride).define("FIRST_MARK", between_width_);
  }

  /// A stage over tokens is written as it is for the first.
  void write_epilogue() {
    const ReadStored read = [this](ValueId value, const std::string& column, std::size_t /*lanes*/) {
      if (const std::optional<std::size_t> index = layout_->region().find(value))
        return cat("kept_one(tile, ", layout_->place(*index), ", row, ", column, " - tile.group * ",
                   values()[*index].group_step, ')');
      const std::string token =
          cat("token_start(tile, result, row, ", problem_->graph()[value].width, ") + ");
      return writer_.read_tensor(value, "batch_row(tile, row)", token + column, 1);
    };
    writer_.scope().reals_name = "tile.reals";
    writer_.custom_epilogue(writer_.stage_function("epilogue",
                                                   "Tile tile, Value result, uint row, uint column",
                                                   layout_->region().first(), stages().size(), 1, read));
  }

  /// The constants are copied if that costs the compute unit no work-group.
  std::size_t local_reals() {
    const std::size_t count = writer_.scope().reals.size();
    const bool fits =
        layout_->resident_groups(count * size_of(problem_->precision.real())) == layout_->resident_groups();
    return fits && count <= 32 * shape().group ? count : 0;
  }

  [[nodiscard]] std::string runs_text(const RegionStage& stage, const StageLayout& how) const {
    const Node& head = *stage.head;
    return cat("(Runs){", run_rule_name(head), ", ", values()[stage.operand].width / head.span, ", ",
               head.span, ", ", how.team, ", ", how.lanes, ", ", how.scratch, ", ",
               real_literal(head.epsilon, problem_->precision.real()), '}');
  }

  std::string entries_text(std::size_t index) {
    const RegionStage& stage = stages()[index];
    const Product matrices{.depth = stage.head->matmul.depth,
                           .columns = stage.head->matmul.columns,
                           .groups = table_entries(*stage.table)};
    declare("global const storage*", cat("table", index));
    writer_.argument({.type = Argument::Type::packed,
                      .parameters = {{stage.table->numbers.id, plain_layout(*problem_, matrices)}}});
    writer_.scope().checks_indices = true;
    includes_ += include("fused/entries.cl");
    return cat("(Entries){table", index, ", ", matrices.groups, ", ",
               writer_.tensor_start(stage.table->operands.front()), '}');
  }

  std::string computation(std::size_t index) {
    const RegionStage& stage = stages()[index];
    const auto call = [&](std::string_view function, const std::string& arguments) {
      return cat("  ", function, '(', index, ", tile, ", arguments, ", EPILOGUE_ARGUMENTS);\n");
    };
    const std::string operands = cat(", value", stage.operand, ", value", stage.result);
    if (stage.is_dense())
      return call("run_dense", cat("layer", index, operands, ", &next, ", layer_from(index + 1)));
    if (stage.has_runs())
      return call("run_reductions", runs_text(stage, layout_->stages()[index]) + operands);
    if (const std::optional<Pooling>& pooling = stage.tokens.pooling) {
      includes_ += include("fused/pooling.cl");
      return call("run_pooling",
                  cat("(Pooling){", run_rule_name(*stage.head), ", ", stage.head->span, ", ", pooling->first,
                      ", ", pooling->term_step, ", ", pooling->token_step, '}', operands));
    }
    if (stage.table != nullptr) return call("run_entries", entries_text(index) + operands);
    return call("run_expression", cat("value", stage.result));
  }

  std::string slice_text(const TokenSlice& slice, std::size_t to) {
    const auto [value, first] = slice.from;
    std::string common = cat(slice.count, ", ", to, ", ", slice.first_token, ", ", slice.end_token, ", ");
    if (slice.fill) {
      const Node& constant = problem_->graph()[slice.fill->value];
      common +=
          cat(writer_.scope().reals.add(constant.numbers) + slice.fill->column, ", ", constant.width != 1);
    } else {
      common += "NOWHERE, 0";
    }
    const std::optional<std::size_t> index = layout_->region().find(value);
    if (!index) {
      return cat("(Slice){", first, ", ", common, ", ", slice.token_step, ", NOWHERE, 0, ",
                 writer_.tensor_start(value), ", ", problem_->stride(value), ", ", slice.column_step, '}');
    }
    const RegionValue& kept = values()[*index];
    return cat("(Slice){", first % kept.width, ", ", common, ", ", slice.token_step, " / ", kept.width, " * ",
               kept.view.spacing, ", ", layout_->place(*index), ", ", first / kept.width * kept.view.spacing,
               '}');
  }

  std::string copies(const RegionStage& stage) {
    includes_ += include("fused/slices.cl");
    std::string text;
    for (std::size_t column = 0; const TokenSlice& slice : stage.tokens.slices) {
      text += cat("  copy_slice(tile, value", stage.result, ", ", slice_text(slice, column), ");\n");
      column += slice.count;
    }
    return cat(text, "  clear_padding(tile, value", stage.result, ", ", values()[stage.result].width, ");\n");
  }

  void call_stage(std::size_t index) {
    const RegionStage& stage = stages()[index];
    if (stage.is_addressing()) return;
    if (index == 0 || loads_.contains(index)) body_ += loads_[index] + "  end_stage();\n";
    body_ += (stage.tokens.slices.empty() ? computation(index) : copies(stage)) + "  end_stage();\n";
    if (!destinations_[index].empty()) store_result(index);
  }

  void store_result(std::size_t index) {
    const std::string value = cat("value", stages()[index].result, ", ", destinations_[index]);
    if (layout_->stages()[index].shares == 1) {
      const bool is_transposed = stages()[index].tokens.result.is_transposed;
      body_ += cat(is_transposed ? "  store_transposed" : "  store_value", "(tile, ", value, ");\n");
    } else {
      body_ += cat("  store_share(tile, layer", index, ", ", value, ");\n");
    }
    if (layout_->exchanges(index)) {
      body_ += cat("  if (!gather(", index, ", tile, ", value,
                   ", between + between_offset, stamp)) return false;\n");
    } else if (index + 1 < stages().size()) {
      body_ += "  end_stage();\n";  // The next stage may write where this value lies.
    }
  }

  /// Each value in `between` starts on a cache line.
  static constexpr std::size_t between_step = 64;

  const TileLayout* layout_;
  const Problem* problem_;
  LaunchWriter writer_;
  std::vector<std::string> parameters_;
  std::vector<std::string> arguments_;
  std::string includes_;
  std::string body_;
  /// By the stage before which they run.
  std::map<std::size_t, std::string> loads_;
  /// By stage.
  std::vector<std::string> destinations_;
  std::size_t between_width_ = 0;
};

}  // namespace lamina::detail::fused
