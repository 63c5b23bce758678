#include <lamina/model/simplify.hpp>

#include "onnx/exact_chain.hpp"
#include "support/random_graph.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {

TEST_CASE("random graphs keep their answers through save_onnx and load_onnx", "[host]") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    INFO("seed " << seed);
    const Model model = RandomGraph{seed, 1 + seed % 8, 24}.model();
    const Table inputs = sample_inputs(model, 2);
    check_answers(reference_answers(saved_and_loaded(model), inputs), reference_answers(model, inputs),
                  saved_tolerance);
  }
}

TEST_CASE("random files of mixed types and steps are exact as loaded, simplified and saved", "[host]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    INFO("seed " << seed);
    const ExactChain chain{seed, 1 + seed % 8, seed % 2 == 0 ? ElementType::float32 : ElementType::float64};
    const Model model = chain.model();
    const Model simplified{detail::simplify(model.graph(), model.precision()), model.precision()};
    for (const Model& form : {model, simplified, saved_and_loaded(model)})
      CHECK(reference(form, chain.inputs()) == chain.answers());
  }
}

}  // namespace lamina::test
