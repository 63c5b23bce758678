// Each step from a model to its answers, as the model grows in one direction.
#include <lamina/model/simplify.hpp>
#include <lamina/onnx.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cost.hpp"
#include "support/files.hpp"
#include "support/recurrent_models.hpp"
#include "support/sample_models.hpp"
#include "support/workloads.hpp"

namespace lamina::bench {
namespace {

constexpr std::size_t narrow_width = 32;
constexpr std::size_t sample_rows = 16;

Value add_layer(Model& model, Value x, std::size_t outputs, std::size_t seed) {
  const float limit = 1 / std::sqrt(static_cast<float>(x.width()));
  const auto own = static_cast<std::uint32_t>(seed);
  return model.dense(x, outputs, noise(x.width() * outputs, own, limit), noise(outputs, ~own),
                     Activation::tanh);
}

Model with_layers(std::size_t count) {
  Model model{narrow_width};
  for (std::size_t i = 0; i < count; ++i)
    model.output("output", add_layer(model, model.last(), narrow_width, i));
  return model;
}

/// A chain of functions, every other one with a constant of its own.
Model with_functions(std::size_t count) {
  Model model{narrow_width};
  for (std::uint32_t i = 0; i < count; i += 2) {
    const Value shifted = model.apply(Function::add, {model.last(), model.constant(noise(narrow_width, i))});
    model.output("output", model.apply(Function::softsign, {shifted}));
  }
  return model;
}

/// Each output is a layer on the one input. Together they stay under 1 MiB at both sizes, since a larger call
/// is cut into chunks, each with launches of its own.
Model with_outputs(std::size_t count) {
  Model model;
  const Value x = model.input("input", narrow_width);
  for (std::size_t i = 0; i < count; ++i) model.output(detail::cat("output", i), add_layer(model, x, 8, i));
  return model;
}

/// Layers of 4 MB each.
Model with_megabytes(std::size_t count) {
  constexpr std::size_t columns = 1000;
  Model model{columns};
  for (std::size_t i = 0; i < count / 4; ++i)
    model.output("output", add_layer(model, model.last(), columns, i));
  return model;
}

Model with_tokens(std::size_t count) {
  Model model{count * 8};
  const Value x = test::random_product(model, model.last(), {8, narrow_width, count}, Activation::tanh, 1);
  return model.output("output",
                      test::random_product(model, x, {narrow_width, 4, count}, Activation::tanh, 2));
}

Model with_steps(std::size_t count) {
  return test::scan_of(test::random_lstm_step(8, narrow_width), {.steps = count});
}

Model with_members(std::size_t count) {
  std::vector<Model> members;
  for (std::size_t i = 0; i < count; ++i) {
    Model& member = members.emplace_back(narrow_width);
    member.output("output",
                  add_layer(member, add_layer(member, member.last(), narrow_width, 2 * i), 4, 2 * i + 1));
  }
  return ensemble(members);
}

/// A model, some rows and their right answers.
struct Subject {
  Subject(Model (*builder)(std::size_t), std::size_t size)
      : build([=] { return builder(size); }),
        model(build()),
        inputs(test::sample_inputs(model, sample_rows)),
        expected(test::reference_answers(model, inputs)) {}

  void check(Case& running, const test::Table& got) const {
    for (const auto& [name, values] : expected)
      running.check(test::relative_error(got.at(name), values), test::tolerance<float>);
  }
  void check(Case& running, const Model& other) const {
    check(running, test::reference_answers(other, inputs));
  }

  test::Table answers_of(Network<float>& net) const {
    return test::answers(model, inputs, [&](const auto& from, const auto& to) { net.run(from, to); });
  }

  std::function<Model()> build;
  Model model;
  test::Table inputs;
  test::Table expected;
};

void time_build(Case& running, const Subject& subject) {
  subject.check(running, measure(running, subject.build));
}

void time_simplify(Case& running, const Subject& subject) {
  const auto simplify = [&] { return detail::simplify(subject.model.graph(), ElementType::float32); };
  subject.check(running, Model{measure(running, simplify), ElementType::float32});
}

/// The answers are those of the reference anyway, so this checks only that they repeat.
void time_reference(Case& running, const Subject& subject) {
  subject.check(running,
                measure(running, [&] { return test::reference_answers(subject.model, subject.inputs); }));
}

void time_save(Case& running, const Subject& subject) {
  const test::TempDir folder;
  const auto save = [&] {
    save_onnx(subject.model, folder / "model.onnx");
    return folder / "model.onnx";
  };
  subject.check(running, load_onnx(measure(running, save)));
}

void time_load(Case& running, const Subject& subject) {
  const test::TempDir folder;
  save_onnx(subject.model, folder / "model.onnx");
  subject.check(running, measure(running, [&] { return load_onnx(folder / "model.onnx"); }));
}

Network<float> network_of(const Subject& subject) {
  return Network<float>{context(), subject.model, {.rows = sample_rows}};
}

void time_network(Case& running, const Subject& subject) {
  running.runs_on(context().device().name);
  Network<float> net = measure(running, [&] { return network_of(subject); });
  subject.check(running, subject.answers_of(net));
}

/// With no kernel in lamina's cache. Set POCL_KERNEL_CACHE=0 or CUDA_CACHE_DISABLE=1 for none in the
/// driver's.
void time_first_network(Case& running, const Subject& subject) {
  running.runs_on(context().device().name);
  const auto first_answers = [&] {
    const Context fresh{context().queue(), {.cache_dir = std::filesystem::path{}}};
    Network<float> net{fresh, subject.model, {.rows = sample_rows}};
    subject.check(running, subject.answers_of(net));
  };
  running.set_seconds(seconds_of(first_answers));
}

void time_run(Case& running, const Subject& subject) {
  running.runs_on(context().device().name);
  Network<float> net = network_of(subject);
  subject.check(running, measure(running, [&] { return subject.answers_of(net); }));
}

void add_steps(const std::string& what, std::size_t size, Model (*builder)(std::size_t)) {
  const std::vector<std::pair<std::string, void (*)(Case&, const Subject&)>> steps{
      {"build", time_build}, {"simplify", time_simplify}, {"reference", time_reference},
      {"save", time_save},   {"load", time_load},         {"network", time_network},
      {"run", time_run}};
  for (const auto& step : steps) {
    add_sizes(what + '/' + step.first, size, [builder, time = step.second](Case& running, std::size_t each) {
      time(running, Subject{builder, each});
    });
  }
}

const Cases model_cases{[] {
  add_steps("layers", 100, with_layers);
  add_steps("functions", 1000, with_functions);
  add_steps("outputs", 100, with_outputs);
  add_steps("megabytes", 8, with_megabytes);
  for (const auto& [what, builder] :
       {std::pair{"tokens", &with_tokens}, {"steps", &with_steps}, {"members", &with_members}}) {
    add_sizes(detail::cat(what, "/first_run"), 50, [made = builder](Case& running, std::size_t size) {
      time_first_network(running, Subject{made, size});
    });
  }
}};

}  // namespace
}  // namespace lamina::bench
