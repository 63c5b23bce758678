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

}  // namespace lamina::test
