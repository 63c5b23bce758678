// With an argument, saves models and their answers in the current folder. Without, loads them and compares.
// The last release does the first and the present one the second, so this uses only what both have.
#include <lamina/onnx.hpp>
#include <lamina/train.hpp>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

using lamina::Activation;
using lamina::Function;
using lamina::Model;
using lamina::Value;

constexpr std::size_t width = 6;

template <class T>
std::vector<T> waves(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(std::sin(1.7F * static_cast<float>(i + 1)));
  return values;
}

template <class T>
Model chain() {
  Model model{width};
  for (const Activation activation :
       {Activation::gelu, Activation::elu, Activation::silu, Activation::softmax})
    model.dense(width, waves<T>(width * width), waves<T>(width), activation);
  return model;
}

Model branching() {
  Model model{width};
  const Value x = model.last();
  const Value normal = model.layer_norm(x, waves<float>(width), waves<float>(width));
  const Value sum = model.apply(Function::add, {model.rms_norm(x), normal});
  const Value entry = model.lookup(model.reduce(lamina::Reduction::argmax, x), waves<float>(2 * width), 2);
  return model.output("output", model.concat({model.slice(sum, 1, 4), entry, model.select(x, {5, 0})}));
}

Model gradient() {
  Model model = lamina::random_model({width, 8, 1});
  return lamina::input_gradient(model, {.of_sum = true});
}

std::vector<Model> models() {
  return {chain<float>(), chain<double>(), chain<lamina::half>(),
          branching(),    gradient(),      lamina::random_model({width, 9, 3}, {.hidden = Activation::relu})};
}

/// The last output of `model` for five rows. `run` takes the inputs and the outputs.
template <class Run>
std::vector<double> answers(const Model& model, const Run& run) {
  const std::vector<float> x = waves<float>(5 * width);
  std::vector<double> y(5 * model.outputs().back().width);
  run(std::vector<lamina::Input>{{"input", x}},
      std::vector<lamina::Output>{{model.outputs().back().name, y}});
  return y;
}

std::vector<double> right_answers(const Model& model) {
  return answers(model, [&](const auto& x, const auto& y) { lamina::reference(model, x, y); });
}

void save(const Model& model, const std::string& name) {
  lamina::save_onnx(model, name + ".onnx");
  std::ofstream file{name + ".txt"};
  file.precision(17);
  for (const double answer : right_answers(lamina::load_onnx(name + ".onnx"))) file << answer << '\n';
}

double error(const std::vector<double>& got, const std::string& name) {
  std::ifstream file{name + ".txt"};
  double squared_error = 0;
  double squared_size = 0;
  for (const double value : got) {
    double saved = 0;
    if (!(file >> saved)) return INFINITY;
    squared_error += (value - saved) * (value - saved);
    squared_size += saved * saved;
  }
  return std::sqrt(squared_error / squared_size);
}

bool answers_as_saved(const lamina::Context& context, const std::string& name) {
  const Model model = lamina::load_onnx(name + ".onnx");
  lamina::Network<float> net{context, model};
  const double on_host = error(right_answers(model), name);
  const double on_device = error(answers(model, [&](const auto& x, const auto& y) { net.run(x, y); }), name);
  std::printf("model %s: %g on the host, %g on the device\n", name.c_str(), on_host, on_device);
  return on_host <= 1e-12 && on_device <= 1e-5;
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const std::vector<Model> all = models();
  const lamina::Context context;
  int wrong = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (argc > 1) {
      save(all[i], std::to_string(i));
    } else if (!answers_as_saved(context, std::to_string(i))) {
      ++wrong;
    }
  }
  return wrong;
}
