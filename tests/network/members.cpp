// Ensembles and populations, against their members one by one.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/round_trip.hpp"

using namespace lamina;
using namespace lamina::test;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::size_t inputs = 6;
constexpr std::size_t outputs = 3;

/// Two tokens, a norm with a scale of its own, and a softmax.
Model member(unsigned seed, std::size_t hidden = 5) {
  Model model{inputs};
  Value x = random_product(model, model.last(), {inputs / 2, hidden, 2}, Activation::tanh, seed);
  x = model.layer_norm(x, random_values(2 * hidden, seed + 100));
  return model.output("output", random_dense(model, x, outputs, Activation::softmax, seed + 200));
}

std::vector<Model> members(unsigned count, unsigned first_seed = 1) {
  std::vector<Model> models;
  for (unsigned i = 0; i < count; ++i) models.push_back(member(first_seed + i));
  return models;
}

std::vector<double> answer_of(const Model& model, const std::vector<float>& x, std::size_t row) {
  return reference(model, std::span{x}.subspan(row * inputs, inputs));
}

template <class Run>
double population_error(const std::vector<Model>& models, const Run& run) {
  const std::vector<int> chosen{2, 0, 0, 3, 1, 2, 3};
  const std::vector<float> x = random_values(chosen.size() * inputs, 5);
  std::vector<double> y(chosen.size() * outputs);
  std::vector<double> expected;
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    for (const double value : answer_of(models[static_cast<std::size_t>(chosen[row])], x, row))
      expected.push_back(value);
  }
  run(std::vector<Input>{{"input", x}, {"member", chosen}}, std::vector<Output>{{"output", y}});
  return relative_error(y, expected);
}

double error_of(AnyNetwork& net, const std::vector<Model>& models) {
  return population_error(models, [&](const auto& from, const auto& to) { net.run(from, to); });
}

}  // namespace

TEST_CASE("an ensemble gives its members' outputs side by side, alike or not") {
  const std::vector<float> x = random_values(9 * inputs, 5);
  for (const std::vector<Model>& models : {members(3), {member(1), member(2, 7)}, {member(1), member(1)}}) {
    std::vector<double> expected;
    for (std::size_t i = 0; i < 9 * models.size(); ++i) {
      for (const double value : answer_of(models[i % models.size()], x, i / models.size()))
        expected.push_back(value);
    }
    CHECK(relative_error(reference(ensemble(models), x), expected) <= tolerance<double>);
    if (models.size() == 3)
      CHECK(relative_error(Network<float>{shared_context(), ensemble(models), {.rows = 9}}.run(x),
                           expected) <= tolerance<float>);
  }
}

TEST_CASE("the layers of an ensemble or a population do not grow with its members", "[host]") {
  CHECK(layers(ensemble(members(40))).size() == layers(ensemble(members(4))).size());
  CHECK(layers(population(members(40))).size() == layers(population(members(4))).size());
}

TEST_CASE("each row of a population takes its own member's weights, in place", "[oclgrind]") {
  const std::vector<Model> models = members(4);
  Network<float> net{shared_context(), population(models), {.rows = 7}};
  CHECK(error_of(net, models) <= tolerance<float>);
  CHECK(net.plan(7).launches() <= 4);
  Network<half> coarse{shared_context(), population(models), {.rows = 7}};
  CHECK(error_of(coarse, models) <= tolerance<half>);

  std::vector<float> y(7 * outputs);
  const std::vector<float> x(7 * inputs);
  const std::vector<int> absent{0, 0, 4, 0, 0, 0, 0};
  CHECK_THAT(message_thrown_by<ArgumentError>([&] {
               net.run({{"input", x}, {"member", absent}}, {{"output", y}});
             }),
             ContainsSubstring("index 4"));
}

TEST_CASE("a population's weights are replaced from an array, and read back into a model", "[oclgrind]") {
  const Model start = population(members(4));
  const MemberWeights first = member_weights(start);
  const std::vector<Model> next = members(4, 50);
  Network<float> net{shared_context(), start, {.rows = 7}};
  Array<float> genes{shared_context(), first.values, first.width};
  const DeviceWeights live{start, genes};
  net.update(live);
  CHECK(error_of(net, members(4)) <= tolerance<float>);

  const Array<float> better{shared_context(), member_weights(population(next)).values, first.width};
  genes = better * 1.0F;
  net.update(live);
  CHECK(error_of(net, next) <= tolerance<float>);
  const Model saved = saved_and_loaded(with_member_weights(start, genes.to_vector()));
  CHECK(population_error(next, [&](const auto& from, const auto& to) { reference(saved, from, to); }) <=
        tolerance<float>);
  CHECK(member_weights(saved).values == member_weights(population(next)).values);
}

TEST_CASE("members that do not match are refused", "[host]") {
  CHECK_THAT(message_thrown_by<ArgumentError>([] { return ensemble({}); }), ContainsSubstring("no members"));
  CHECK_THAT(message_thrown_by<ModelError>([] {
               return ensemble({member(1), Model{inputs}});
             }),
             ContainsSubstring("member 1"));
  CHECK_THAT(message_thrown_by<ModelError>([] {
               return population({member(1), member(2, 7)});
             }),
             ContainsSubstring("different layers"));
  CHECK_THAT(message_thrown_by<ArgumentError>([] { return member_weights(member(1)); }),
             ContainsSubstring("population"));
  CHECK_THAT(message_thrown_by<ArgumentError>([] {
               return with_member_weights(population(members(2)), {1, 2});
             }),
             ContainsSubstring("2 rows"));
}
