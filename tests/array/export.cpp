#include <algorithm>

#include <lamina/export.hpp>
#include <lamina/train.hpp>

#include "array/helpers.hpp"
#include "support/errors.hpp"

namespace lamina::test {
namespace {

/// Builds `source` as an application would, and runs its kernel `user` once for each row.
template <class... T>
void run_user_kernel(const Context& context, const std::string& source, const Array<T>&... arrays) {
  detail::Kernel kernel{detail::device_of(context)->programs.get({source}), "user"};
  kernel.set_from(0, arrays.buffer()...);
  detail::device_of(context)->queue.launch(kernel, {std::min({arrays.rows()...}), 1});
}

Model small_chain(unsigned seed) {
  Model model{3};
  model.dense(16, uniform(48, -1, 1, seed), uniform(16, -1, 1, seed + 1), Activation::tanh)
      .dense(3, uniform(48, -1, 1, seed + 2), {}, Activation::softmax);
  return model;
}

}  // namespace

TEST_CASE("two exports join a program that has names of its own", "[oclgrind]") {
  const Context& context = shared_context();
  const std::string source = "#define T float\n#define C 3\nconstant int reals = 0;\n" +
                             export_opencl(small_chain(1), {.name = "first"}) + R"(
    void second(const float* x, float* y);
    kernel void user(global T* rows) {
      T row[C];
      vstore3(vload3(get_global_id(0), rows), reals, row);
      first(row, row);
      second(row, row);
      vstore3(vload3(0, row), get_global_id(0), rows);
    }
  )" + export_opencl(small_chain(7), {.name = "second"});
  const std::vector<float> x = uniform(30, -2, 2);
  const Array<float> rows{context, x, 3};
  run_user_kernel(context, source, rows);
  const std::vector<double> right = reference(small_chain(7), reference(small_chain(1), x));
  CHECK(worst_error(rows.to_vector(), [&](std::size_t i) { return right[i]; }) < 1e-5);
}

TEST_CASE("an export reads weights from a buffer: a large model's, or those that a Trainer is changing",
          "[oclgrind]") {
  const Context& context = shared_context();
  const std::vector<float> x = uniform(2 * 5, 0, 1);
  const Array<float> inputs{context, x, 2};
  const auto check = [&](const DeviceWeights& weights, const Model& model) {
    const std::string source = export_opencl(weights, {.constant_bytes = 1024}) + R"(
      kernel void user(global const float* weights, global const float* inputs, global float* outputs) {
        float row[2];
        vstore2(vload2(get_global_id(0), inputs), 0, row);
        network(weights, row, row);
        vstore2(vload2(0, row), get_global_id(0), outputs);
      })";
    const Array<float> outputs{context, Shape{5, 2}};
    detail::Kernel kernel{detail::device_of(context)->programs.get({source}), "user"};
    kernel.set_from(0, weights.buffer(), inputs.buffer(), outputs.buffer());
    detail::device_of(context)->queue.launch(kernel, {5, 1});
    CHECK(relative_error(outputs.to_vector(), reference(model, x)) < tolerance<float>);
  };

  Model large{2};
  const Value features = add_hash_grid(large, large.last(), {.levels = 2});
  large.output("output", large.product(features, {2, 1, 1, 0, 2, 2}, uniform(4, -1, 1), {}));
  CHECK_ERROR(export_opencl(large, {.constant_bytes = 1024}), ModelError, "export its DeviceWeights");
  check(DeviceWeights{context, large}, large);
  if (is_simulated()) return;

  Model forces{2};
  forces.output(
      "output",
      forces.apply(input_gradient(random_model({2, 5, 1}), {.of_sum = true}), {forces.last()}).back());
  Trainer<float> trainer{context, forces, {.optimizer = Adam{.rate = 0.1}}};
  const DeviceWeights live = trainer.weights();
  for (int step = 0; step < 2; ++step) {
    trainer.step(inputs, inputs);
    check(live, trainer.model());
  }
}

TEST_CASE("an export runs every operation, in double, whatever the ports are named", "[oclgrind]") {
  const Context& context = shared_context();
  if (!context.device().has_double) LAMINA_SKIP("the device has no double precision");
  const std::string hostile = "*/ } \n#error injected\n";
  Model model;
  const Value x = model.input(hostile, 4);
  const Value token = model.input("token", 1, ElementType::int64);
  const Value joined =
      model.concat({model.select(x, {3, 0, 1}), model.lookup(token, uniform<double>(6, -1, 1), 2)});
  const Value hidden = model.layer_norm(
      model.product(joined, {2, 1, 3, 1, 2, 1}, uniform<double>(4, -1, 1), {0.5, -1}, Activation::gelu),
      uniform(6, 1, 2), uniform(6, -1, 1));
  const Value capped = model.apply(Function::minimum, {x, model.constant({HUGE_VAL, 1e-30, 1, -0.0})});
  const Value spoilt =
      model.apply(Function::add, {model.slice(x, 0, 2), model.constant({std::nan(""), -HUGE_VAL})});
  model.output(hostile,
               model.concat({model.apply(Activation::log_softmax, hidden), model.rms_norm(capped), spoilt,
                             model.reduce(Reduction::minimum, x), model.reduce(Reduction::sum, hidden)}));
  model.output("best", model.reduce(Reduction::argmax, hidden));

  const std::string text = export_opencl(model, {.precision = ElementType::float64});
  CHECK_THAT(text, !ContainsSubstring("injected"));
  const std::vector<double> xs = uniform<double>(16, -2, 2);
  const Array<double> y{context, Shape{4, 14}};
  const Array<std::int64_t> tokens{context, {0, 2, -1, 3}};
  run_user_kernel(context, text + R"(
    kernel void user(global const double4* xs, global long* tokens, global double* ys) {
      const size_t row = get_global_id(0);
      const double4 x = xs[row];
      long token = tokens[row], best;
      double y[14];
      network((const double*)&x, &token, y, &best);
      tokens[row] = best;
      for (int i = 0; i < 14; ++i) ys[14 * row + i] = y[i];
    })",
                  Array{context, xs, 4}, tokens, y);

  std::vector<double> right(42);
  std::vector<std::int64_t> best(3);
  reference(model, {{hostile, std::span(xs).first(12)}, {"token", std::vector{0, 2, -1}}},
            {{hostile, right}, {"best", best}});
  CHECK(worst_error(y.slice_rows(0, 3).to_vector(), [&](std::size_t i) { return right[i]; }) < 1e-11);
  CHECK(tokens.slice_rows(0, 3).to_vector() == best);
  CHECK(std::isnan(y.slice_rows(3, 1).to_vector().front()));
}

TEST_CASE("an export that cannot work is refused") {
  CHECK_THROWS_WITH(export_opencl(small_chain(1), {.name = "f(){}"}), ContainsSubstring("f(){}"));
  CHECK_THROWS_AS(export_opencl(small_chain(1), {.name = "2nd"}), ArgumentError);
  CHECK_THROWS_AS(export_opencl(small_chain(1), {.name = ""}), ArgumentError);
  CHECK_THROWS_WITH(export_opencl(small_chain(1), {.precision = ElementType::float16}),
                    ContainsSubstring("float16"));
  CHECK_THROWS_AS(export_opencl(Model{}), ModelError);

  Model large{200};
  large.dense(100, uniform(20'000, -1, 1), {});
  CHECK_THROWS_WITH(export_opencl(large), ContainsSubstring("80000 bytes"));
  CHECK_THAT(export_opencl(large, {.constant_bytes = 80'000}), ContainsSubstring("void network("));
}

}  // namespace lamina::test
