// Which steps fit kernels/train/fused_step.cl, and its launch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/strategies/fused/program.hpp>
#include <lamina/train/device/row_sums.hpp>

namespace lamina::detail::fused_step {

/// In order of preference. Their four warps take up to 64 columns.
inline constexpr auto shapes = std::to_array<fused::Shape>({
    {MatrixUnit::nvidia_wgmma, 64, 128, 1, 4},
    {MatrixUnit::nvidia_wgmma, 32, 128, 1, 4},
    {MatrixUnit::nvidia_mma, 64, 128, 1, 4},
    {MatrixUnit::nvidia_mma, 32, 128, 1, 4},
});

inline std::string name_of(const fused::Shape& shape) { return "mma_fused_step:" + shape.name(); }

/// `Gradient` in the kernel says what these mean. `x` and `g` are values of the region.
struct Gradient {
  std::size_t x, lines, g, columns;

  [[nodiscard]] std::size_t column_warps() const { return std::bit_ceil(tensor_cores::blocks(columns)); }
  [[nodiscard]] std::size_t blocks(const fused::Shape& shape) const {
    return divide_up(tensor_cores::blocks(lines), shape.group / 32 / column_warps());
  }
};

/// A step as one region of the fused tile. Look-ups before the first layer stay outside: they need more warps
/// than this kernel has to hide their loads. The Problem must outlive it.
class Layout {
 public:
  /// It `fits` if a shape does, and either the rows keep every work-group busy or `forced` names that shape.
  Layout(const Problem& problem, const StepGraph& step, const DataShape& data, std::string_view forced)
      : region_(problem, step.table_gradients.empty() ? 0 : first_head(problem.schedule), 1) {
    if (!tensor_cores::apply_to(problem) || !take_stages(problem) ||
        !hold_values(problem, step, data.losses.size()))
      return;
    for (const fused::Shape& shape : shapes) {
      if (!forced.empty() && forced != name_of(shape)) continue;
      const auto is_too_wide = [&](const Gradient& each) { return each.column_warps() > shape.group / 32; };
      if (shape.unit > problem.device.capabilities.matrix_unit ||
          std::any_of(gradients_.begin(), gradients_.end(), is_too_wide))
        continue;
      std::size_t registers = shape.registers(problem.precision) + other_registers;
      for (const Gradient& each : gradients_) registers += 8 * each.blocks(shape) + 4;
      const fused::TileLayout& tile = tile_.emplace(problem, region_, shape, 1, /*frugal=*/false);
      const std::size_t resident = smaller(tile.resident_groups(2 * shape.packet_bytes()),
                                           65536 / (shape.group * smaller(registers, 255)));
      groups_ = smaller(resident * problem.device.compute_units, divide_up(problem.rows, shape.rows));
      const bool pays =
          registers <= 255 && resident * shape.group >= 256 && problem.rows >= 2 * groups_ * shape.rows;
      if (resident > 0 && (pays || !forced.empty())) return;
    }
    tile_.reset();
  }

  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  [[nodiscard]] bool fits() const { return tile_.has_value(); }
  /// Each leaves a part of the gradient.
  [[nodiscard]] std::size_t groups() const { return groups_; }
  [[nodiscard]] std::size_t first_stage() const { return region_.first(); }
  [[nodiscard]] std::string name() const { return name_of(tile_->shape()); }

  /// With `offsets` for each of the step's gradients.
  [[nodiscard]] Launch launch(const StepGraph& step, const DataShape& data, bool has_labels,
                              const std::vector<TermOffsets>& offsets) const {
    const Problem& problem = tile_->problem();
    const fused::RegionValue& first = region_.values().front();
    const std::vector<ValueId>& ports = problem.graph().input_values();
    const std::array inputs{first.is_loaded ? first.id : ports[StepGraph::data], ports[StepGraph::targets]};
    const auto row_bytes = [&](ValueId value) {
      return problem.stride(value) * size_of(problem.precision.stored_type(problem.graph()[value]));
    };
    std::string text =
        define("DATA_BYTES", row_bytes(inputs[0])) + define("TARGET_BYTES", row_bytes(inputs[1]));
    std::string list;
    for (std::size_t i = 0; i < gradients_.size(); ++i) {
      const Gradient& each = gradients_[i];
      text += define(
          cat("GRADIENT_", i),
          cat('{', tile_->place(each.x), ", ", each.lines, ", ", tile_->place(each.g), ", ", each.columns,
              ", ", each.column_warps(), ", ", each.blocks(tile_->shape()), ", ", offsets[i].weights, ", ",
              step.weight_gradients[i].bias ? cat(offsets[i].bias) : "NOWHERE", '}'));
      list += cat(" DO(", i, ')');
    }
    Launch result =
        fused::TileWriter{*tile_}.launch(text + define("FOR_EACH_GRADIENT(DO)", list) +
                                         terms_text(data, has_labels) + include("train/fused_step.cl"));
    for (const ValueId input : inputs) result.arguments.push_back({Argument::Type::tensor, input});
    for (const char* name : {"stamp", "factor", "account", "weights"})
      result.arguments.push_back(supplied_argument(name));
    result.geometry = Geometry::fixed({groups_, tile_->shape().group});
    result.source.is_risky = true;
    return result;
  }

 private:
  static constexpr std::size_t other_registers = 48;

  static std::size_t first_head(const Schedule& schedule) {
    std::size_t stage = 0;
    while (stage + 1 < schedule.stages.size() && !schedule.stages[stage].head) ++stage;
    return stage;
  }

  [[nodiscard]] std::string terms_text(const DataShape& data, bool has_labels) const {
    std::vector<std::string> terms;
    for (const LossPart& part : data.losses) {
      const std::size_t index = terms.size();
      terms.push_back(cat('{', static_cast<int>(part.loss), ", ", tile_->place(predictions_[index]), ", ",
                          part.width, ", ", has_labels && data.takes_label(part), ", ",
                          data.first_target(index, has_labels), ", ",
                          real_literal(part.huber_delta, data.type), '}'));
    }
    return define("TERM_COUNT", terms.size()) + define("TERMS", cat('{', join(terms), '}'));
  }

  /// Of the stages before, only a port can be read.
  bool take_stages(const Problem& problem) {
    const std::vector<ValueId>& outputs = problem.graph().output_values();
    for (std::size_t stage = 0; stage < region_.first(); ++stage) {
      if (std::find(outputs.begin(), outputs.end(), problem.schedule.stages[stage].result) == outputs.end())
        return false;
    }
    while (region_.can_extend(problem)) region_.extend();
    return region_.end() == problem.schedule.stages.size();
  }

  bool hold_values(const Problem& problem, const StepGraph& step, std::size_t predictions) {
    const std::vector<ValueId> ports = port_values(problem.graph());
    const std::vector<Stage>& tables = step.table_stages.stages;
    const auto is_read_later = [&](std::size_t port) {
      return !tables.empty() && tables.front().reads.contains(ports[port]);
    };
    for (std::size_t port = StepGraph::first_prediction; predictions_.size() < predictions; ++port) {
      const std::optional<std::size_t> predicted = region_.find(ports[port]);
      if (!predicted) return false;
      region_.hold(*predicted, is_read_later(port));
      predictions_.push_back(*predicted);
    }
    for (const WeightGradient& sum : step.weight_gradients) {
      const std::optional<std::size_t> x = region_.find(ports[sum.input]);
      const std::optional<std::size_t> g = region_.find(ports[sum.gradient]);
      if (!x || !g) return false;
      region_.hold(*x, is_read_later(sum.input));
      region_.hold(*g, is_read_later(sum.gradient));
      gradients_.push_back(
          {*x, sum.weights ? region_.values()[*x].width : 0, *g, region_.values()[*g].width});
    }
    return !gradients_.empty();
  }

  fused::Region region_;
  std::vector<Gradient> gradients_;
  /// Values of the region, one for each term of the loss.
  std::vector<std::size_t> predictions_;
  std::optional<fused::TileLayout> tile_;
  std::size_t groups_ = 0;
};

}  // namespace lamina::detail::fused_step
