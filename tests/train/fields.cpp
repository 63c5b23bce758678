// Tables that are trained, hash grids and sine layers.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "differences.hpp"
#include "models.hpp"
#include "strategies/profiles.hpp"
#include "support/errors.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

/// In two dimensions, the first level has an entry for each corner, and the others are hashed.
constexpr HashGridOptions little_grid{.levels = 3, .log2_entries = 4, .base_resolution = 3, .growth = 1.7};

const Numbers& table_in(const Model& model) {
  const auto& nodes = model.graph().nodes();
  return std::find_if(nodes.begin(), nodes.end(),
                      [](const auto& node) { return node.operation == detail::Operation::lookup; })
      ->numbers;
}

/// With entries that are large enough to matter.
Model grid_alone(std::size_t dimensions, const HashGridOptions& options) {
  Model model{dimensions};
  model.output("output", add_hash_grid(model, model.last(), options));
  std::vector<Numbers> parameters = model.graph().parameters();
  parameters[model.graph().find_parameter(table_in(model)).value_or(0)] =
      random_values(table_in(model).size(), 3);
  detail::Graph graph = model.graph();
  graph.set_parameters(std::move(parameters));
  return {std::move(graph), ElementType::float32};
}

Model field(std::size_t dimensions = 2, const HashGridOptions& options = little_grid) {
  Model model = grid_alone(dimensions, options);
  const Value hidden = add_random_layer(model, model.last(), 6, Activation::tanh, 1);
  return model.output("output", add_random_layer(model, hidden, 1, Activation::identity, 2));
}

std::vector<double> positions(std::size_t count) {
  std::vector<double> x = random_values<double>(count, 4);
  for (double& value : x) value = std::abs(value);
  return x;
}

/// As Instant NGP's code has it.
std::vector<double> plain_features(const HashGridOptions& grid, const Numbers& table,
                                   const std::vector<double>& x) {
  std::vector<double> features(grid.levels * grid.features);
  for (std::size_t level = 0, start = 0; level < grid.levels; ++level) {
    const double scale =
        static_cast<float>(std::pow(grid.growth, level) * static_cast<double>(grid.base_resolution) - 1);
    const auto resolution = static_cast<std::uint32_t>(std::ceil(scale) + 1);
    const auto corners = static_cast<std::size_t>(std::pow(resolution, x.size()));
    const std::size_t entries = std::min(detail::round_up(corners, 8), std::size_t{1} << grid.log2_entries);
    for (unsigned corner = 0; corner < 1U << x.size(); ++corner) {
      double weight = 1;
      std::uint32_t index = 0;
      for (std::uint32_t axis = 0, stride = 1; axis < x.size(); ++axis, stride *= resolution) {
        const double place = scale * x[axis] + 0.5;
        const unsigned is_upper = corner >> axis & 1U;
        const std::uint32_t cell = static_cast<std::uint32_t>(place) + is_upper;
        weight *= is_upper != 0 ? place - std::floor(place) : 1 - place + std::floor(place);
        index = corners <= entries ? index + cell * stride
                                   : index ^ cell * std::array{1U, 2654435761U, 805459861U}[axis];
      }
      for (std::size_t i = 0; i < grid.features; ++i)
        features[level * grid.features + i] += weight * table[(start + index % entries) * grid.features + i];
    }
    start += entries;
  }
  return features;
}

TEST_CASE("a hash grid blends the corners that Instant NGP does", "[host]") {
  const HashGridOptions options{.levels = 5, .features = 4, .log2_entries = 7, .base_resolution = 4};
  for (const std::size_t dimensions : {1U, 2U, 3U}) {
    const Model model = grid_alone(dimensions, options);
    const std::vector ones(dimensions, 1.0);
    for (const auto& x : {positions(dimensions), std::vector(dimensions, 0.0), ones})
      CHECK(relative_error(reference(model, x), plain_features(options, table_in(model), x)) < 1e-12);
    CHECK(reference(model, std::vector(dimensions, 1e30)) == reference(model, ones));
    CHECK(std::isnan(reference(model, std::vector(dimensions, std::nan(""))).front()));
  }
  CHECK_ERROR(grid_alone(8, {}), ModelError, "at most 7");
  CHECK_ERROR(grid_alone(2, {.features = 3}), ModelError, "a power of two");
  CHECK_ERROR(grid_alone(2, {.levels = 64}), ModelError, "fewer levels");
  CHECK_ERROR(grid_alone(3, {.log2_entries = 30, .growth = 2}), ModelError, "lower log2_entries");
}

TEST_CASE("a grid is one stage of the fused tile, also after saving and loading", "[host]") {
  for (const std::size_t dimensions : {2U, 3U}) {
    const Model model = field(dimensions, {.levels = 4, .log2_entries = 9, .base_resolution = 4});
    const std::vector<double> x = positions(5 * dimensions);
    for (const Model& each : {model, saved_and_loaded(model)}) {
      CHECK(relative_error(reference(each, x), reference(model, x)) < saved_tolerance);
      const PaperPlan plan{h200(), each, {ElementType::float16}, 4096};
      CHECK(plan.problem().schedule.stages.size() == 3);
      CHECK(plan.choices().size() == 1);
    }
  }
}

TEST_CASE("the gradient of an embedding matches finite differences", "[oclgrind]") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  Model model;
  const Value entries = model.lookup(model.input("input", 2, ElementType::int64), random_values(5 * 3, 1), 3);
  model.output("output", add_random_layer(model, entries, 1, Activation::tanh, 1));
  const std::vector<double> x{0, 0, 3, -1, 4, 1};
  const auto loss = [&](const Model& at) {
    std::vector<double> got(3);
    reference(at, {{"input", std::vector<std::int64_t>(x.begin(), x.end())}}, {{"output", got}});
    return (got[0] * got[0] + got[1] * got[1] + got[2] * got[2]) / 3;
  };
  CHECK(check_against_differences(model, {}, x, {0, 0, 0}, loss) == model.parameter_count());
  CHECK(check_against_differences(model, {.workspace_limit = 1}, x, {0, 0, 0}, loss) ==
        model.parameter_count());

  Trainer<double> trainer{shared_context(), model};
  trainer.set_data({0, 0, 5, 0, 0, 0}, {0, 0, 0});
  CHECK_THROWS_AS(trainer.fit(1), DivergenceError);
}

TEST_CASE(
    "the gradients of a grid match finite differences: by its entries, and through its gradient by the "
    "position") {
  if (!device_has<double>()) LAMINA_SKIP("the device has no double precision");
  CHECK(check_against_differences(field()) == table_in(field()).size() + 49);

  // The grid's position is learned too.
  Model warped{1};
  const Value position = random_dense(warped, warped.last(), 1, Activation::sigmoid, 1);
  warped.output("output", warped.apply(field(1), {position}).front());
  CHECK(check_against_differences(input_gradient(warped, {.of_sum = true}), "d_input") >
        table_in(warped).size());
}

TEST_CASE("a grid learns in half from positions that half cannot hold, with the same bits each time") {
  std::vector<float> x;
  std::vector<float> y;
  for (int i = 0; i < 64; ++i) {
    x.push_back(0.75F + static_cast<float>(i) / 16384);
    y.push_back(static_cast<float>(i % 2));
  }
  Model model{1};
  const Value features = add_hash_grid(
      model, model.last(), {.levels = 2, .log2_entries = 9, .base_resolution = 16384, .growth = 2});
  model.output("output", add_random_layer(model, features, 1, Activation::identity, 1));
  const auto trained = [&] {
    Trainer<half> trainer{shared_context(), model, {.optimizer = Adam{.rate = 0.02}}};
    trainer.set_data(x, y);
    trainer.fit(150);
    return trainer;
  };
  const Trainer<half> trainer = trained();
  CHECK(table_in(trained().model()).to_vector() == table_in(trainer.model()).to_vector());
  Network<float> network{shared_context(), model, {.rows = x.size()}};
  network.update(trainer.weights());
  CHECK(relative_error(network.run(x), std::vector<double>(y.begin(), y.end())) < 0.01);
}

TEST_CASE("a grid gets the same gradient where the layers after it are one launch") {
  if (detail::device_of(shared_context())->facts.capabilities.matrix_unit < detail::MatrixUnit::nvidia_mma)
    LAMINA_SKIP("the device has no tensor cores");
  const Model model = field(2, {.log2_entries = 9});
  const std::size_t rows = 100'003;
  const auto moves = [&](const std::string& strategy) {
    Trainer<float> trainer{
        shared_context(), model, {.optimizer = Backprop{.rate = 1e6}, .strategy = strategy}};
    trainer.set_data(positions(2 * rows), positions(rows));
    trainer.fit(1);
    CHECK(uses(trainer.plan(), strategy.empty() ? "mma_fused_step" : strategy));
    return table_in(trainer.model()).to_vector();
  };
  CHECK(relative_error(moves(""), moves("tiled")) < tolerance<float>);
}

TEST_CASE("sine layers keep their values spread as a sine's, however many there are", "[host]") {
  Model model{2};
  for (std::uint64_t layer = 0; layer < 8; ++layer)
    model.output("output", add_sine_layer(model, model.last(), 64, {.is_first = layer == 0, .seed = layer}));
  // A change of the input neither dies out nor explodes.
  const std::vector<double> here = reference(model, std::vector{0.3, -0.2});
  const double slope = relative_error(reference(model, std::vector{0.3 + 1e-6, -0.2}), here) / 1e-6;
  CHECK((slope > 2 && slope < 50));
  double squares = 0;
  for (const double value : here) squares += value * value;
  CHECK_THAT(squares / 64, Catch::Matchers::WithinAbs(0.5, 0.15));
  CHECK_ERROR(add_sine_layer(model, model.last(), 4, {.frequency = 0}), ModelError, "frequency 0");
}

}  // namespace
}  // namespace lamina::test
