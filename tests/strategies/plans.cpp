// The default plans, on devices that are only described. A change of estimates shows here first.
#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "main_cases.hpp"
#include "profiles.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"
#include "support/recurrent_models.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

std::string plan_of(const detail::DeviceProfile& device, const Model& model, ElementType type,
                    std::size_t rows) {
  std::vector<std::string> steps;
  for (const detail::Choice& choice : PaperPlan{device, model, {type}, rows}.choices())
    steps.push_back(choice.name());
  return detail::join(steps, " ");
}

}  // namespace

TEST_CASE("each device gets the plan that suits it") {
  using enum ElementType;
  const Model square = random_chain({512, 512, 512}, Activation::tanh);
  const Model wide = random_chain({2048, 2048, 2048}, Activation::tanh);
  const Model narrow = classifier({14, 32, 32});
  const Model residual = residual_blocks(192);
  const Model recurrence = scan_of(random_lstm_step(32, 128), {.steps = 100});
  const struct {
    const char* name;
    detail::DeviceProfile device;
    const Model& model;
    ElementType type;
    std::size_t rows;
    const char* plan;
  } table[] = {
      {"square on h200", h200(), square, float32, 1, "multi_group:512x4"},
      {"square on h200", h200(), square, float16, 64, "mma_small_batch:16x16/256"},
      {"square on h200", h200(), square, float16, 4096, "wgmma_tiles:128x128x5/256"},
      {"square on h200", h200(), square, float32, 4096,
       "wgmma_tiles:128x128x5/256 wgmma_tiles:128x128x5/256"},
      {"square on h200", h200(), square, float64, 4096, "mma_fused_tile:32x512/512"},
      {"wide on h200", h200(), wide, float16, 1, "multi_group:512x8"},
      {"wide on h200", h200(), wide, float16, 4096, "wgmma_tiles:128x256x4/256 wgmma_tiles:128x256x4/256"},
      {"narrow on h200", h200(), narrow, float16, 1048576, "mma_narrow:hopper16/512"},
      {"residual on h200", h200(), residual, float16, 256, "mma_fused_tile:16x128/256"},
      {"residual on h200", h200(), residual, float16, 8192, "mma_fused_tile:hopper64x256/512"},
      {"recurrence on h200", h200(), recurrence, float16, 1024,
       "pointwise:256 wgmma_tiles:128x64x4/256 mma_scan:8/256"},
      {"wide on a100", a100(), wide, float16, 4096, "mma_tiles:128x128x3/128 mma_tiles:128x128x3/128"},
      {"residual on a100", a100(), residual, float16, 8192, "mma_fused_tile:32x512/512"},
      {"square on plain_gpu", plain_gpu(), square, float32, 1, "gemv:1x4/32 gemv:1x4/32"},
      {"square on plain_gpu", plain_gpu(), square, float32, 4096, "tiled:64x64x8/64 tiled:64x64x8/64"},
      {"narrow on plain_gpu", plain_gpu(), narrow, float32, 1048576, "fused_tile:128x32/128"},
      {"square on eight_cores", eight_cores(), square, float32, 1, "panels:1/1 panels:1/1"},
      {"square on eight_cores", eight_cores(), square, float32, 1024, "panels:6/96 panels:6/96"},
  };
  for (const auto& row : table) {
    INFO(row.name << ", " << row.rows << " rows of " << name_of(row.type));
    CHECK(plan_of(row.device, row.model, row.type, row.rows) == row.plan);
  }
}

TEST_CASE("each vendor's card gets kernels that suit it") {
  // For each of the main cases, the kernels in the order of their first use.
  const std::vector<std::pair<Card, std::vector<std::string>>> table{
      {rtx_3090,
       {"multi_group:512x4", "mma_small_batch:16x16/256", "tiled:64x64x8/64", "mma_tiles:128x128x3/128",
        "fused_tile:128x64/128", "mma_narrow:32/128", "mma_fused_tile:64x256/256"}},
      {rx_7900_xtx,
       {"one_group:256", "tiled:8x32x64/256 tiled:16x16x64/256 fused_tile:16x256/256", "tiled:128x128x8/256",
        "mma_tiles:128x128/256", "fused_tile:128x64/128", "mma_fused_tile:64x64/64",
        ("mma_fused_tile:32x256/256 mma_tiles:128x128/256 mma_tiles:64x64/64 row_reduce:8/8 "
         "fused_tile:64x128/128")}},
      {mi300x,
       {"one_group:256", "one_group:256", "mma_tiles:128x128/256", "mma_tiles:128x128/256",
        "mma_fused_tile:32x64/64", "mma_fused_tile:128x128/256", "mma_fused_tile:32x256/256"}},
      {arc_b580,
       {"one_group:256", "tiled:32x64x32/256 tiled:8x32x64/256 fused_tile:16x256/256", "tiled:64x64x16/128",
        "mma_tiles:64x256/256", "fused_tile:128x32/128", "mma_fused_tile:64x64/64",
        "mma_fused_tile:32x256/256"}},
      {iris_xe,
       {"one_group:256", "tiled:64x64x16/128 tiled:32x32x32/256 fused_tile:16x256/256", "tiled:64x64x16/128",
        "tiled:64x64x16/128", "fused_tile:32x32/64", "fused_tile:32x32/64",
        "fused_tile:32x256/256 tiled:64x64x16/128 row_reduce:8/8 fused_tile:32x32/64"}},
      {mali_g610,
       {"one_group:256", "panels:32x64/64 fused_tile:16x256/256", "panels:32x64/64", "panels:32x64/64",
        "panels:32x64/64 fused_tile:32x32/64", "panels:32x64/64 fused_tile:32x32/64",
        "panels:32x64/64 row_reduce:32/8 fused_tile:32x32/64"}},
      {apple_m1,
       {"one_group:256", "tiled:64x64x16/128 tiled:32x64x32/256 fused_tile:16x256/256", "tiled:64x64x16/128",
        "tiled:64x64x16/128", "fused_tile:32x32/64", "tiled:64x64x16/128 fused_tile:32x32/64",
        "fused_tile:32x256/256 tiled:64x64x16/128 row_reduce:32/8 fused_tile:32x32/64"}},
  };
  for (const auto& [card, expected] : table) {
    std::vector<std::string> plans;
    for (const MainCase& each : main_cases()) {
      std::vector<std::string> names;
      for (const detail::Choice& choice : PaperPlan{card, each.model, {each.type}, each.rows}.choices()) {
        if (std::find(names.begin(), names.end(), choice.name()) == names.end())
          names.push_back(choice.name());
      }
      plans.push_back(detail::join(names, " "));
    }
    INFO(card.name);
    CHECK(plans == expected);
  }
}

TEST_CASE("a plan follows the profile's rates and capabilities, and nothing else") {
  const Model model = random_chain({512, 512, 512}, Activation::tanh);
  const auto uses_matrix_unit = [&](const detail::DeviceProfile& device, ElementType type) {
    return detail::contains(plan_of(device, model, type, 4096), "mma_");
  };
  detail::DeviceProfile device = a100();
  CHECK(uses_matrix_unit(device, ElementType::float32));
  CHECK(uses_matrix_unit(device, ElementType::float64));
  device.rates.matrix_instruction *= 8;
  CHECK(!uses_matrix_unit(device, ElementType::float32));
  device.capabilities.double_matrix_unit = false;
  CHECK(!uses_matrix_unit(device, ElementType::float64));
}
