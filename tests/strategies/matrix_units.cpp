// The kernels for other vendors' matrix units, on an emulation that is exact to the lane.
#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <lamina/strategies/matrix/instructions.hpp>

#include "forcing.hpp"
#include "profiles.hpp"
#include "sequence_models.hpp"
#include "support/recurrent_models.hpp"

using namespace lamina;
using namespace lamina::test;
using detail::MatrixUnit;

namespace {

/// A Context whose device has that unit. All share their portable kernels.
const Context& context_with(MatrixUnit unit, bool emulated) {
  static const Context* const context =
      new Context{shared_context().queue(), {.cache_dir = std::filesystem::path{}}};
  detail::device_of(*context)->portable = false;
  detail::device_of(*context)->facts.capabilities = {.matrix_unit = unit, .emulates_matrix_unit = emulated};
  return *context;
}

/// Widths that fill no block: a layer of several passes, then one whose teams share the depth.
Model odd_chain() { return random_chain({21, is_simulated() ? 23U : 139U, 5}, Activation::tanh); }

/// Two slabs deep, at overlapping positions and in groups.
Model odd_product() {
  Model model{2 * 80};
  const Product shape{.depth = 72, .columns = 21, .positions = 2, .step = 8, .groups = 2, .group_step = 80};
  return model.output("output", random_product(model, model.last(), shape, Activation::tanh, 1));
}

/// Every shape of `strategy` on a GPU or with LAMINA_TEST_EVERY_SHAPE, and else that of the smallest
/// work-group.
template <class T>
void check_shapes(const Context& context, const Model& model, const std::string& strategy) {
  const std::size_t rows = is_simulated() ? 3 : 67;
  const PaperPlan paper{detail::device_of(context)->facts, model, {detail::element_type_of<T>()}, rows};
  std::vector<std::string> kernels = detail::offered_names(paper.problem(), /*vendor=*/true);
  std::erase_if(kernels, [&](const std::string& kernel) {
    return !kernel.starts_with(strategy) ||
           (!is_real_gpu() && !get_env("LAMINA_TEST_EVERY_SHAPE") &&
            (std::stoul(kernel.substr(kernel.find('/') + 1)) > 64 || kernel.starts_with("mma_scan:1")));
  });
  REQUIRE(!kernels.empty());
  for (const std::string& kernel : kernels) {
    Network<T> net{context, model, {.rows = rows, .strategy = kernel}};
    INFO(kernel << '\n' << detail::join(net.plan(rows).notes, "\n"));
    CHECK(uses(net.plan(rows), kernel));
    CHECK(error_on_random_rows(net, model, rows) <= tolerance<T>);
  }
}

template <class T>
void check_unit(const Context& context) {
  check_shapes<T>(context, odd_chain(), "mma_fused_tile");
  check_shapes<T>(context, is_simulated() ? random_chain({72, 5}, Activation::tanh) : odd_product(),
                  "mma_tiles");
  // Eight lanes have too few registers for a strip's cells.
  if (detail::device_of(context)->facts.capabilities.matrix_unit != MatrixUnit::intel_8)
    check_shapes<T>(context, scan_of(random_gated_step(2, 13), {.steps = 3}), "mma_scan");
}

}  // namespace

TEST_CASE("the fused tile, the tiled product and the scan are right on every vendor's layout of lanes",
          "[oclgrind]") {
  if (shared_context().device().largest_group < 256) LAMINA_SKIP("work-groups are too small to share a tile");
  for (const detail::matrix::Instruction& instruction : detail::matrix::instructions) {
    INFO(instruction.constants << name_of(instruction.type));
    const Context& context = context_with(instruction.unit, /*emulated=*/true);
    instruction.type == ElementType::float16 ? check_unit<half>(context) : check_unit<float>(context);
    if (is_simulated()) break;  // It looks for races, which lie in the code that all layouts share.
  }
}

TEST_CASE("a convolution's taps are right on a vendor's layout of lanes") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = Sequence{11, 19}.convolve(5, 3, 2).with_channels_first();
  const std::string kernel = "mma_fused_tile:64x64/64/tokens";
  Network<half> net{
      context_with(MatrixUnit::amd_gfx12, /*emulated=*/true), model, {.rows = 7, .strategy = kernel}};
  CHECK(uses(net.plan(7), kernel));
  CHECK(error_on_random_rows(net, model, 7) <= tolerance<half>);
}

TEST_CASE("they are right on the device's own matrix unit, and on NVIDIA's with mma.sync alone") {
  const MatrixUnit unit = detail::device_of(shared_context())->facts.capabilities.matrix_unit;
  if (unit == MatrixUnit::none) LAMINA_SKIP("the device has no tensor cores");
  check_unit<half>(context_with(std::min(unit, MatrixUnit::nvidia_turing), /*emulated=*/false));
}

TEST_CASE("the product without local memory is right in work-groups", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Context context{shared_context().queue(), {.cache_dir = std::filesystem::path{}}};
  detail::device_of(context)->facts.rates.local_slowness = 2;
  const Model model = odd_product();
  for (const std::string kernel : {"panels:32x64/64", "panels:128x16/64"}) {
    Network<float> net{context, model, {.rows = 19, .strategy = kernel}};
    CHECK(uses(net.plan(19), kernel));
    CHECK(error_on_random_rows(net, model, 19) <= tolerance<float>);
  }
}
