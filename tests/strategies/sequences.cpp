// Tiles that hold all the tokens of their rows.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "forcing.hpp"
#include "profiles.hpp"
#include "sequence_models.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

const std::string small_tile = "fused_tile:32x32/64/tokens";

}  // namespace

TEST_CASE(
    "convolutions, padding, a skip and pooling are one launch on a large GPU, and right in tiles of tokens",
    "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = every_kind_of_window(5);
  CHECK(PaperPlan{h200(), model, {ElementType::float16}, 64}.choices().size() == 1);
  Network<float> net{shared_context(), model, {.rows = 5, .strategy = small_tile}};
  for (const PlanStep& step : net.plan(5).steps) CHECK(step.kernel == small_tile);
  CHECK(error_on_random_rows(net, model, 5) <= tolerance<float>);
}

TEST_CASE("a tile of tokens keeps NaN in its row, and gives the channels first again", "[oclgrind]") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  const Model model = Sequence{10, 3}.convolve(6, 4).with_channels_first();
  std::vector<float> x = random_values(4 * 30UL, 1);
  std::vector<double> expected = reference(model, x);
  std::fill_n(x.begin() + 30, 30, NAN);
  std::vector<float> y = run_between_guards(model, x, {.rows = 4, .strategy = small_tile});
  CHECK(std::count_if(y.begin(), y.end(), [](float value) { return std::isnan(value); }) == 42);
  y.erase(y.begin() + 42, y.begin() + 84);
  expected.erase(expected.begin() + 42, expected.begin() + 84);
  CHECK(relative_error(y, expected) <= tolerance<float>);
}

TEST_CASE("every shape of the tile is right on tokens, in every type") {
  if (!is_real_gpu()) LAMINA_SKIP("it runs on GPUs");
  const Model model = every_kind_of_window(19);
  check_named<half>("/tokens", model, 75);
  check_named<float>("/tokens", model, 75);
  if (device_has<double>()) check_named<double>("/tokens", model, 75);
}

TEST_CASE("random networks along an axis are right in a tile of tokens") {
  if (shared_context().device().largest_group < 64) LAMINA_SKIP("work-groups are too small to share a tile");
  for (unsigned seed = 0; seed < 3 * test_rounds(); ++seed) {
    CAPTURE(seed);
    const Model model = random_sequence_model(seed);
    const std::string kernel =
        has_tensor_cores() && seed % 2 == 0 ? "mma_fused_tile:64x32/32/tokens" : small_tile;
    if (!is_in_shard(std::to_string(seed))) continue;
    const std::vector<half> x = random_values<half>(7 * model.input_width(), 3);
    CHECK(relative_error(run_between_guards(model, x, {.rows = 7, .strategy = kernel}),
                         reference(model, x)) <= tolerance<half>);
  }
}

TEST_CASE("a GPU takes a convolution's transposition and a set's pooling into the tile") {
  Sequence set{30, 16};
  set.convolve(128, 1).convolve(128, 1).pool(Reduction::sum, 30, 1);
  const PaperPlan pooled{h200(), set.with_channels_first(), {ElementType::float16}, 4096};
  CHECK(pooled.choices().size() == 1);
  const PaperPlan convolved{
      h200(), Sequence{50, 45}.convolve(32, 5).with_head(2), {ElementType::float16}, 4096};
  CHECK(convolved.choices().front().name().ends_with("/tokens"));
}
