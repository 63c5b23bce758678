// Steps on arrays, and weights that stay on the device.
#include <cmath>
#include <cstddef>
#include <vector>

#include <lamina/execute/weight_store.hpp>

#include "models.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/plain_training.hpp"

namespace lamina::test {
namespace {

TEST_CASE("the device packs every layout as the host does", "[oclgrind]") {
  using namespace detail;
  using enum FragmentOrder::Operand;
  using enum ElementType;
  Device& device = *device_of(shared_context());
  const std::size_t columns = 21;
  const std::size_t depth = is_simulated() ? 5 : 70;  // More places than one digit of their table holds.
  const std::vector<Numbers> numbers{random_values(2 * columns * depth, 1), random_values(5, 2)};
  const ParameterBuffer stored{{1, {float32, 5, 1, 1, PanelOrder{8}}},
                               {0, {float32, columns, depth, depth, PanelOrder{24}, 2}, 64}};
  DevicePacker packer{device, make_constant_buffer(device, pack(stored, numbers)), stored};
  for (const ElementType type : {float32, float16, float64}) {
    if (type == float64 && !device_has<double>()) continue;
    ParameterBuffer wanted{{1, {type, 1, 5, 5}}};
    const auto add = [&](auto order) {
      append_parameters(wanted, {{0, {type, columns, depth, round_up(depth, 16), order, 2}}});
    };
    for (const PanelOrder order : {PanelOrder{1}, PanelOrder{8}, PanelOrder{32, 4}}) add(order);
    for (const FragmentOrder order :
         {FragmentOrder{left}, {left, false, true}, {right, true, true}, {right_lane}}) {
      if (type != float64 || order == FragmentOrder{left}) add(order);
    }
    Bytes got(bytes_of(wanted), std::byte{7});
    const DeviceBuffer buffer = make_buffer(device, got.size(), CL_MEM_COPY_HOST_PTR, got.data());
    const PackTable table = packer.table_for(wanted);
    packer.enqueue({{&table, buffer()}});
    device.queue.read(buffer, 0, got.size(), got.data(), Wait::yes);
    CHECK((got == pack(wanted, numbers)));
  }
}

TEST_CASE("steps on arrays learn as an epoch does", "[oclgrind]") {
  const std::vector<float> x = random_values(2 * 24, 1);
  std::vector<int> labels(24);
  for (std::size_t row = 0; row < 24; ++row) labels[row] = x[2 * row] < 0 ? 1 : 0;
  const TrainerOptions options{.loss = Loss::cross_entropy, .batch_rows = 12, .shuffle = false};
  Trainer<float> by_epoch{shared_context(), little_chain(), options};
  by_epoch.set_data(x, labels);
  const double loss = by_epoch.fit(1).front().loss;

  const Array<float> inputs{shared_context(), x, 2};
  const Array<int> classes{shared_context(), labels, 1};
  const Array<float> chances{shared_context(), one_hot(labels, 2), 2};
  for (const std::size_t limit : {0U, 1000U}) {
    Trainer<float> trainer{
        shared_context(), little_chain(), {.loss = options.loss, .workspace_limit = limit}};
    trainer.step(inputs.slice_rows(0, 12), classes.slice_rows(0, 12));
    trainer.step(inputs.slice_rows(12, 12), chances.slice_rows(12, 12));
    CHECK(relative_error(layer_numbers(trainer.model()), layer_numbers(by_epoch.model())) < 1e-6);
    CHECK_THAT(trainer.collect_loss(), Catch::Matchers::WithinRel(loss, 1e-6));
    CHECK_ERROR(trainer.collect_loss(), ArgumentError, "call step first");
  }
}

TEST_CASE("bad arrays are refused, and bad numbers in them keep the last good weights") {
  Trainer<float> trainer{shared_context(), little_chain(), {.loss = Loss::cross_entropy}};
  const Array<float> x{shared_context(), random_values(2 * 12, 1), 2};
  const auto targets = [](float value) { return Array<float>{shared_context(), std::vector(12, value), 1}; };
  CHECK_ERROR(trainer.step(x.slice_columns(0, 1), targets(0)), ArgumentError, "at least one row of 2");
  CHECK_ERROR(trainer.step(x.slice_rows(0, 3), targets(0)), ArgumentError,
              "pass 3 rows of 2, or of 1 with class");
  CHECK_ERROR(trainer.step(Array<float>{}, targets(0)), ArgumentError, "has no memory");
  for (const float label : {2.0F, -1.0F, 0.5F, std::nanf("")}) {
    trainer.step(x, targets(label));
    trainer.step(x, targets(1));
    CHECK_ERROR(trainer.model(), DivergenceError, "class numbers out of range");
    CHECK(layer_numbers(trainer.model()) == layer_numbers(little_chain()));
  }
  trainer.step(x, targets(1));
  CHECK(std::isfinite(trainer.collect_loss()));
}

TEST_CASE("a Network takes a Trainer's weights on the device", "[oclgrind]") {
  // A Network would fold the scale and the bias into the layers, and the gradient's first layer into a
  // constant.
  Model energy{2};
  const Value scaled = energy.apply(Function::multiply, {energy.last(), energy.constant({2, 3})});
  const Value sums = energy.dense(scaled, 6, random_values(12, 1), {});
  const Value hidden = energy.apply(
      Function::tanh, {energy.apply(Function::add, {sums, energy.constant(std::vector<float>(6))})});
  energy.output("output", add_random_layer(energy, hidden, 1, Activation::identity, 2));
  Model force{2};
  force.output("output", force.apply(input_gradient(energy, {.of_sum = true}), {force.last()}).back());

  Trainer<float> trainer{shared_context(), force, {.optimizer = Adam{.rate = 0.1}}};
  const Array<float> x{shared_context(), random_values(2 * 7, 1), 2};
  Network<float> net{shared_context(), force};
  const auto step_and_update = [&] {
    trainer.step(x, x);
    net.update(trainer.weights());
    return trainer.model();
  };
  CHECK(error_on_random_rows(net, step_and_update(), 1) < tolerance<float>);
  const Model second = step_and_update();
  trainer.step(x, x);
  // The plan for more rows is made now, of the weights that the Network took.
  for (const std::size_t rows : {1U, 7U}) CHECK(error_on_random_rows(net, second, rows) < tolerance<float>);

  Network<float> clone = net.clone();
  CHECK(error_on_random_rows(net, step_and_update(), 7) < tolerance<float>);
  CHECK(error_on_random_rows(clone, second, 7) < tolerance<float>);
  net.update(force);
  CHECK(error_on_random_rows(net, force, 1) < tolerance<float>);
  CHECK_ERROR(net.update(Trainer<float>(shared_context(), little_chain()).weights()), ModelError,
              "same shapes");
  if (is_simulated()) return;
  const Context other{ContextOptions{.cache_dir = std::filesystem::path{}}};
  CHECK_ERROR(net.update(Trainer<float>(other, force).weights()), ArgumentError, "another Context");
}

}  // namespace
}  // namespace lamina::test
