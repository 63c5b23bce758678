// What a loss is taken of, whatever the model ends in.
#include <cmath>
#include <cstddef>
#include <vector>

#include "models.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

/// A layer of `width` outputs, and then `ending(model, layer)`.
template <class Ending>
Model ending_in(std::size_t width, const Ending& ending) {
  Model model = random_model({2, 6, width});
  return model.output("output", ending(model, model.last()));
}

Value complement(Model& model, Value p) { return model.apply(Function::subtract, {model.constant({1}), p}); }

TEST_CASE("cross-entropy is that of the probabilities that a model gives") {
  using enum Function;
  const std::vector<float> x = random_values(2 * 12, 1, 3);
  const std::vector labels{0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0};
  const auto check = [&](const Model& model) {
    const auto loss_of = [&](const Model& at) {
      const std::vector<double> p = reference(at, x);
      double sum = 0;
      for (std::size_t row = 0; row < 12; ++row)
        sum -= std::log(p[2 * row + static_cast<std::size_t>(labels[row])]);
      return sum / 12;
    };
    Trainer<float> trainer{shared_context(), model, {.loss = Loss::cross_entropy, .batch_rows = 12}};
    trainer.set_data(x, labels);
    CHECK_THAT(trainer.fit(5).front().loss, Catch::Matchers::WithinRel(loss_of(model), 1e-5));
    CHECK(loss_of(trainer.model()) < loss_of(model));
  };
  for (const bool complement_first : {true, false}) {
    check(saved_and_loaded(ending_in(1, [&](Model& m, Value z) {
      const Value p = m.apply(sigmoid, {z});
      return complement_first ? m.concat({complement(m, p), p}) : m.concat({p, complement(m, p)});
    })));
  }
  check(ending_in(2, [](Model& m, Value z) { return m.apply(exp, {m.apply(Activation::log_softmax, z)}); }));
  check(ending_in(2, [](Model& m, Value z) {
    const Value powers = m.apply(exp, {z});
    return m.apply(divide, {powers, m.reduce(Reduction::sum, powers)});
  }));
}

TEST_CASE("cross-entropy refuses probabilities whose logits it cannot find") {
  const auto refusal = [](const auto& ending) {
    return message_thrown_by<ModelError>([&] {
      return Trainer<float>{shared_context(), ending_in(3, ending), {.loss = Loss::cross_entropy}};
    });
  };
  const auto names_it = Catch::Matchers::ContainsSubstring("end the model in logits");
  CHECK_THAT(refusal([](Model& m, Value z) { return m.apply(Activation::sigmoid, z); }), names_it);
  CHECK_THAT(refusal([](Model& m, Value z) { return m.slice(m.apply(Activation::softmax, z), 0, 2); }),
             names_it);
  CHECK_THAT(refusal([](Model& m, Value z) { return complement(m, m.apply(Activation::softmax, z)); }),
             names_it);
  CHECK(refusal([](Model& m, Value z) {
          return m.apply(Function::multiply, {z, m.apply(Activation::sigmoid, z)});
        }).empty());
}

TEST_CASE("an output that is not trained goes on sharing its weights") {
  const Numbers weights = random_values(4, 1);
  Model model{2};
  const Value x = model.last();
  model.output("output", model.dense(x, 2, weights, {})).output("twin", model.dense(x, 2, weights, {}));
  Trainer<float> trainer{shared_context(), model, {.output = "output"}};
  trainer.set_data({1, 2}, {3, 4});
  trainer.fit(1);
  const Table inputs{{"input", {1, 2}}};
  const Table got = reference_answers(trainer.model(), inputs);
  CHECK(got.at("twin") == got.at("output"));
  CHECK(got != reference_answers(model, inputs));
}

}  // namespace
}  // namespace lamina::test
