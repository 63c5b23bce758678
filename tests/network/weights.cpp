// The weights on the device: update, clone and the memory that they take.
#include <cstddef>
#include <vector>

#include "helpers.hpp"

namespace lamina::test {
namespace {

TEST_CASE("update replaces the weights for every batch size", "[oclgrind]") {
  Network<float> net{shared_context(), plain_model(1)};
  CHECK(answers_as_plain(net, 3, 1));
  const std::size_t bytes = net.memory().weights;
  net.update(plain_model(2));
  CHECK(net.memory().weights == bytes);
  for (const std::size_t rows : {1U, 3U, 2U}) CHECK(answers_as_plain(net, rows, 2));
}

TEST_CASE("work that was queued before an update uses the old weights") {
  Network<float> net{shared_context(), plain_model(1), {.rows = 1000}};
  const std::vector<float> values = plain_rows(1000);
  const Array<float> x{shared_context(), values, plain_width};
  Array<float> before{shared_context(), x.shape()};
  Array<float> after{shared_context(), x.shape()};
  net.submit(x, before);
  net.update(plain_model(2));
  net.submit(x, after);
  CHECK(relative_error(before.to_vector(), reference(plain_model(1), values)) <= tolerance<float>);
  CHECK(relative_error(after.to_vector(), reference(plain_model(2), values)) <= tolerance<float>);
}

TEST_CASE("update folds new constants, and takes those that change what simplifies") {
  const auto scaled = [](const Numbers& factors, unsigned seed, Function last = Function::relu) {
    Model model = random_chain({plain_width, plain_width}, Activation::identity, seed);
    const Value product = model.apply(Function::multiply, {model.last(), model.constant(factors)});
    return model.output("output", model.apply(last, {product}));
  };
  Network<float> net{shared_context(), scaled({1, 1, 1, 1, 1}, 1)};
  for (const Model& model : {scaled({1, 2, 3, 4, 5}, 2), scaled({5, 4, 3, 2, 1}, 3),
                             scaled({5, 4, 0, 2, 1}, 4), scaled({1, 2, 3, 4, 5}, 5, Function::abs)}) {
    net.update(model);
    CHECK(error_on_random_rows(net, model, 1) <= tolerance<float>);
  }
}

TEST_CASE("update refuses other shapes, and keeps the old weights") {
  Network<float> net{shared_context(), plain_model()};
  CHECK_ERROR(net.update(random_chain({5, 6, 5}, Activation::relu)), ModelError, "dense layers [5x6, 6x5]");
  CHECK_ERROR(net.update(Model{}), ModelError, "update with the same shapes, or make a new Network");
  CHECK(answers_as_plain(net));
}

TEST_CASE("a weight that half cannot hold is refused") {
  const Model model = Model{2}.dense(1, {1, -70001}, {});
  CHECK_ERROR((Network<half>{shared_context(), model}), ModelError, "the weight -70001");
}

TEST_CASE("a clone keeps its weights when the original gets new ones, and the reverse") {
  Network<float> original{shared_context(), plain_model(1)};
  Network<float> kept = original.clone();
  Network<float> changed = original.clone();
  changed.update(plain_model(2));
  CHECK(answers_as_plain(original, 1, 1));
  original.update(plain_model(3));
  for (const std::size_t rows : {1U, 3U}) {
    CHECK(answers_as_plain(kept, rows, 1));
    CHECK(answers_as_plain(changed, rows, 2));
    CHECK(answers_as_plain(original, rows, 3));
  }
}

TEST_CASE("a Network holds little more than its weights, and a clone shares them") {
  const Model model = random_chain({253, 253}, Activation::tanh);
  const std::size_t bytes = model.parameter_count() * sizeof(float);
  Network<float> net{shared_context(), model};
  CHECK(net.memory().weights >= bytes);
  CHECK(net.memory().weights <= bytes + bytes / 10);
  CHECK(net.memory().workspace <= bytes / 10);

  // A layout that the clone asks for is the original's too.
  Network<float> clone = net.clone();
  CHECK(error_on_random_rows(clone, model, 29) <= tolerance<float>);
  CHECK(clone.memory().weights == net.memory().weights);
  CHECK(net.memory().weights <= 2 * (bytes + bytes / 10));
}

TEST_CASE("ten times the layers take ten times the weights, and no more programs or workspace") {
  const Context& context = shared_context();
  const auto load = [&](std::size_t layers) {
    const Model model = random_chain(std::vector<std::size_t>(layers + 1, plain_width), Activation::relu);
    // Some other strategies put several layers in one program.
    Network<float> net{context, model, {.rows = 3, .strategy = "panels"}};
    CHECK(error_on_random_rows(net, model, 3) <= tolerance<float>);
    return net.memory();
  };
  const MemoryReport few = load(4);
  const std::size_t programs = detail::device_of(context)->programs.compiled();
  const MemoryReport many = load(40);
  CHECK(many.weights == 10 * few.weights);
  CHECK(many.workspace == few.workspace);
  CHECK(detail::device_of(context)->programs.compiled() == programs);
}

}  // namespace
}  // namespace lamina::test
