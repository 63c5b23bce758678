// Whole runs: order, callbacks, bad data, divergence and the result.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include <lamina/model/same_shape.hpp>
#include <lamina/onnx.hpp>
#include <lamina/train.hpp>
#include <lamina/train/device/shuffler.hpp>
#include <lamina/train/device/upload.hpp>

#include "models.hpp"
#include "support/device.hpp"
#include "support/files.hpp"
#include "support/plain_training.hpp"

using namespace lamina;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinRel;

namespace {

/// Points of the plane, labelled by whether their coordinates differ in sign.
struct Quadrants {
  explicit Quadrants(std::size_t rows, unsigned seed = 1) : x(test::random_values(2 * rows, seed)) {
    for (std::size_t row = 0; row < rows; ++row) labels.push_back(x[2 * row] * x[2 * row + 1] < 0 ? 1 : 0);
  }

  [[nodiscard]] Trainer<float> trainer(TrainerOptions options = {},
                                       const Model& model = test::little_chain()) const {
    options.loss = Loss::cross_entropy;
    if (options.batch_rows == 0) options.batch_rows = 12;
    Trainer<float> result{test::shared_context(), model, options};
    result.set_data(x, labels);
    return result;
  }

  [[nodiscard]] double loss_of(const Model& model) const {
    const std::vector<double> y = reference(model, x);
    double sum = 0;
    for (std::size_t row = 0; row < labels.size(); ++row)
      sum += std::log1p(std::exp((y[2 * row] - y[2 * row + 1]) * (labels[row] == 0 ? -1 : 1)));
    return sum / static_cast<double>(labels.size());
  }

  std::vector<float> x;
  std::vector<int> labels;
};

/// The rows' numbers in the order that `key` gives, fetched in batches of 7 through a window of 20.
std::vector<float> shuffled_order(std::size_t rows, std::uint64_t key) {
  detail::Device& device = *detail::device_of(test::shared_context());
  const detail::DataShape shape{ElementType::float32, ElementType::float32, 1, {{{}, 0, 1}}};
  std::vector<float> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const detail::Dataset data =
      detail::DataUploader{device, shape, "training"}.upload(elements_of(numbers), elements_of(numbers));
  detail::Shuffler shuffler{device, shape, data, detail::smaller(rows, 20)};
  shuffler.start_order(key);
  for (std::size_t first = 0; first < rows; first += 7) {
    const detail::DataRows batch = shuffler.rows(first, detail::smaller(7, rows - first));
    device.queue.read(batch.data->targets.buffer(), 4 * batch.first, 4 * batch.count, &numbers[first],
                      detail::Wait::yes);
  }
  return numbers;
}

}  // namespace

TEST_CASE("a shuffled epoch takes every row once, in an order of its own", "[oclgrind]") {
  for (const std::size_t rows : {1U, 2U, 23U, 64U, 65U, 1025U}) {
    if (test::is_simulated() && rows != 23) continue;
    std::vector<float> order = shuffled_order(rows, 5);
    if (rows > 2) CHECK(order != shuffled_order(rows, 6));
    if (rows > 2) CHECK(!std::is_sorted(order.begin(), order.end()));
    CHECK(std::set(order.begin(), order.end()).size() == rows);
    CHECK(*std::max_element(order.begin(), order.end()) == static_cast<float>(rows - 1));
  }
}

TEST_CASE("the same seed gives the same weights, however the epochs are asked for") {
  const Quadrants data{100};
  const auto weights_after = [&](std::uint64_t seed, std::size_t calls) {
    Trainer<float> trainer = data.trainer({.seed = seed}, test::little_chain(3));
    for (std::size_t call = 0; call < calls; ++call) trainer.fit(70 / calls);
    return test::layer_numbers(trainer.model());
  };
  CHECK(weights_after(1, 1) == weights_after(1, 10));
  CHECK(weights_after(1, 1) != weights_after(2, 1));
  CHECK(test::layer_numbers(test::little_chain(3)) != test::layer_numbers(test::little_chain(4)));
}

TEST_CASE("shuffled batches in chunks learn as whole ones do, within the workspace limit") {
  const Quadrants data{100};
  Trainer<float> whole = data.trainer({.batch_rows = 24});
  Trainer<float> chunked = data.trainer({.batch_rows = 24, .workspace_limit = 1500});
  CHECK_THAT(chunked.fit(3).back().loss, WithinRel(whole.fit(3).back().loss, 1e-5));
  CHECK(test::relative_error(test::layer_numbers(chunked.model()), test::layer_numbers(whole.model())) <
        1e-5);
  CHECK(chunked.memory().workspace < whole.memory().workspace);
  CHECK(whole.memory().data == 100 * (4 + 1) * sizeof(float));
}

TEST_CASE("the callback sees both losses, and can stop the run") {
  const Quadrants data{240};
  const Quadrants unseen{50, 2};
  Trainer<float> trainer = data.trainer({.optimizer = Adam{.rate = 0.05}});
  trainer.set_validation(unseen.x, test::one_hot(unseen.labels, 2));
  const std::vector<Epoch> history = trainer.fit(
      500, {.on_epoch = [&](const Epoch& epoch) {
        CHECK_THAT(epoch.validation_loss.value_or(-1), WithinRel(unseen.loss_of(trainer.model()), 1e-5));
        return epoch.loss > 0.15;
      }});
  CHECK(history.size() < 100);
  CHECK(history.back().loss <= 0.15);
  CHECK(trainer.fit(1).front().number == history.size() + 1);
  CHECK(trainer.fit(0).empty());
}

TEST_CASE("stopping within an epoch undoes it") {
  const Quadrants data{12 * 2100};
  Trainer<float> stopped = data.trainer();
  double seen = 0;
  const auto stop = [&](double done) {
    seen = done;
    CHECK_THROWS_WITH(stopped.fit(1), ContainsSubstring("within an epoch"));
    return false;
  };
  CHECK(stopped.fit(3, {.on_progress = stop}).empty());
  CHECK((seen > 0 && seen < 1));
  CHECK(test::layer_numbers(stopped.model()) == test::layer_numbers(test::little_chain()));
  CHECK(stopped.fit(1).front().loss == data.trainer().fit(1).front().loss);
}

TEST_CASE("the result saves as ONNX and updates a live Network") {
  const Quadrants data{24};
  const Model start = random_model({2, 6, 2}, {.output = Activation::softmax, .seed = 1});
  Network<float> network{test::shared_context(), start};
  Trainer<float> trainer = data.trainer({}, start);
  CHECK(trainer.fit(5).back().loss == data.trainer().fit(5).back().loss);  // The softmax is applied once.
  network.update(trainer.model());
  CHECK(test::error_on_random_rows(network, trainer.model(), 1) < test::tolerance<float>);

  const test::TempDir folder;
  save_onnx(trainer.model(), folder.path() / "trained.onnx");
  const Model loaded = load_onnx(folder.path() / "trained.onnx");
  CHECK(test::layer_numbers(loaded) == test::layer_numbers(trainer.model()));
  CHECK(data.trainer({}, loaded).fit(1).front().loss ==
        data.trainer({}, trainer.model()).fit(1).front().loss);
}

TEST_CASE("several inputs lie side by side in a row, and other outputs stay in the model") {
  Model model;
  const Value left = model.input("left", 1);
  const Value both = model.concat({left, model.input("right", 1)});
  const Value hidden = add_random_layer(model, both, 6, Activation::tanh, detail::random_bits(1, 1));
  const Value scores = add_random_layer(model, hidden, 2, Activation::identity, detail::random_bits(1, 2));
  model.output("label", model.reduce(Reduction::argmax, scores)).output("scores", scores);

  const Quadrants data{24};
  Trainer<float> trainer = data.trainer({}, model);
  CHECK_THAT(trainer.fit(5).back().loss, WithinRel(data.trainer().fit(5).back().loss, 1e-6));
  CHECK(detail::shapes_of(trainer.model().graph()) == detail::shapes_of(model.graph()));
}

TEST_CASE("a loss that stops being finite ends the run, and keeps the last good weights") {
  if (!test::device_has<double>()) LAMINA_SKIP("the device has no double precision");
  const std::vector<double> x = test::random_values<double>(4 * 2, 1);
  const auto make = [&](double rate) {
    Trainer<double> trainer{
        test::shared_context(), test::little_chain(), {.optimizer = Backprop{.rate = rate}}};
    trainer.set_data(x, x);
    return trainer;
  };
  Trainer<double> watched = make(1e20);
  std::vector<Model> models{watched.model()};
  const auto keep = [&](const Epoch&) { return models.push_back(watched.model()), true; };
  CHECK_THROWS_AS(watched.fit(100, {.on_epoch = keep}), DivergenceError);
  REQUIRE(models.size() > 2);
  CHECK(test::layer_numbers(watched.model()) == test::layer_numbers(models[models.size() - 2]));

  Trainer<double> unwatched = make(1e20);
  CHECK_THROWS_WITH(unwatched.fit(100),
                    ContainsSubstring(detail::cat("finite in epoch ", models.size(), ',')));
  CHECK(test::layer_numbers(unwatched.model()) == test::layer_numbers(watched.model()));
  unwatched.set_optimizer(Backprop{.rate = 0});
  CHECK(std::isfinite(unwatched.fit(2).back().loss));

  Trainer<double> overflowing = make(1e300);
  overflowing.set_data(x, std::vector<double>(x.size(), 1e100));
  CHECK_THROWS_WITH(overflowing.fit(1), ContainsSubstring("a weight stopped being finite in epoch 1"));
  CHECK(test::layer_numbers(overflowing.model()) == test::layer_numbers(test::little_chain()));
}

TEST_CASE("bad data is refused with its row") {
  Trainer<float> trainer{test::shared_context(), test::little_chain(), {.loss = Loss::cross_entropy}};
  CHECK_THROWS_WITH(trainer.fit(1), ContainsSubstring("call set_data"));
  const std::vector<float> x{0, 0, 0, 1, 1, 0};
  const auto refusal = [&](const auto& inputs, const auto& targets) -> std::string {
    try {
      trainer.set_data(inputs, targets);
    } catch (const ArgumentError& error) {
      return error.what();
    }
    return "";
  };
  CHECK_THAT(refusal(x, std::vector{0, 1}), ContainsSubstring("row 2 has no target"));
  CHECK_THAT(refusal(x, std::vector{0, 1, 1, 0}), ContainsSubstring("row 3 has no input"));
  CHECK_THAT(refusal(x, std::vector{0, 2, 1}), ContainsSubstring("row 1 ") && ContainsSubstring("label 2"));
  CHECK_THAT(refusal(x, std::vector{0, 1, -1}),
             ContainsSubstring("row 2 ") && ContainsSubstring("from 0 to 1"));
  CHECK_THAT(refusal(x, std::vector{0.5, 1.0, 0.0}), ContainsSubstring("label 0.5"));
  CHECK_THAT(refusal(x, std::vector{1.0, 0.0, 3.0, 0.0, 0.0, 1.0}),
             ContainsSubstring("row 1 ") && ContainsSubstring("probabilities"));
  CHECK_THAT(refusal(std::vector{0.0, 0.0, 1.0, std::nan("")}, std::vector{0, 1}),
             ContainsSubstring("row 1 of the training inputs has NaN in column 1"));
  CHECK_THAT(refusal(std::vector{1e60, 0.0}, std::vector{0}), ContainsSubstring("finite float32"));
  CHECK_THAT(refusal(std::vector{0, 0, 1}, std::vector{0}), ContainsSubstring("whole number of rows"));
  CHECK_THAT(refusal(std::vector<float>{}, std::vector<int>{}), ContainsSubstring("0 rows"));
  CHECK_THROWS_WITH(trainer.set_validation({0, 0}, {std::nanf("")}),
                    ContainsSubstring("row 0 of the validation targets has NaN"));
}

TEST_CASE("a model that cannot be trained is refused by name") {
  const auto make = [](const Model& model, const TrainerOptions& options = {}) {
    return Trainer<float>{test::shared_context(), model, options};
  };
  CHECK_THROWS_WITH(make(test::around([](Model& m, Value x) { return m.apply(Function::floor, {x}); })),
                    ContainsSubstring("floor"));
  CHECK_THROWS_WITH(make(Model{3}), ContainsSubstring("nothing to train"));
  CHECK_THROWS_WITH(make(random_model({2, 1}), {.loss = Loss::cross_entropy}), ContainsSubstring("width 1"));

  Model two_heads = test::little_chain();
  two_heads.output("other", add_random_layer(two_heads, two_heads.last(), 3, Activation::tanh, 1));
  CHECK_THROWS_WITH(make(two_heads), ContainsSubstring("name the one to train"));
  CHECK(make(two_heads, {.output = "other"}).output_width() == 3);
}
