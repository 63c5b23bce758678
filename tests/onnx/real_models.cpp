#include "support/real_models.hpp"

#include <lamina/model/schedule.hpp>
#include <lamina/model/simplify.hpp>

#include "onnx/checks.hpp"
#include "support/environment.hpp"

namespace lamina::test {
namespace {

void check_real_model(const RealModel& real) {
  const Model model = load_onnx(real.file);
  Table inputs;
  for (const auto& [name, file] : real.inputs) inputs[name] = npy_numbers(file);
  const Model simplified{detail::simplify(model.graph(), model.precision()), model.precision()};
  for (const Table& got : {reference_answers(model, inputs), reference_answers(simplified, inputs)}) {
    for (const auto& [name, file] : real.outputs) {
      CAPTURE(name);
      const ElementType declared =
          model.outputs()[detail::index_of_port(model.outputs(), name, "output")].type;
      const ElementType type =
          is_real(declared) ? (std::min)(declared, model.precision()) : model.precision();
      CHECK(relative_difference(got.at(name), npy_numbers(file)) <= real_model_tolerance(type));
    }
  }
}

}  // namespace

TEST_CASE("Real models give their answers, as loaded and as simplified", "[host]") {
  for (const RealModel& real : real_models()) {
    CAPTURE(real.name);
    const std::string reason = real.may_refuse ? refusal_of([&] { return load_onnx(real.file); }) : "";
    if (reason.empty()) {
      check_real_model(real);
    } else {
      CHECK_THAT(reason, ContainsSubstring("sequence"));
    }
  }
}

TEST_CASE("A real policy needs at most one stage more than it has dense layers", "[host]") {
  const auto root = model_dir();
  if (!root) LAMINA_SKIP("LAMINA_MODEL_DIR is not set");
  const Model model = load_onnx(*root / "robot_playground_go1/model.onnx");
  const ElementType precision = GENERATE(ElementType::float16, ElementType::float32, ElementType::float64);
  CHECK(detail::schedule(detail::simplify(model.graph(), precision)).stages.size() <= 5);
}

}  // namespace lamina::test
