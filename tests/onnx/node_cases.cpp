#include "onnx/node_cases.hpp"

#include <lamina/model/simplify.hpp>

#include "onnx/checks.hpp"
#include "support/device.hpp"

namespace lamina::test {
namespace {

/// These round quotients that lie on a tie, so their answers hold in float, and not for a reference in
/// double.
bool has_ties_of_float(const std::filesystem::path& folder) {
  return folder.filename() == "test_dynamicquantizelinear" ||
         folder.filename() == "test_dynamicquantizelinear_expanded";
}

}  // namespace

TEST_CASE("ONNX's own cases with ties are right in float") {
  if (!exists(node_case_root())) LAMINA_SKIP("libonnx-testdata is not installed");
  int tried = 0;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator{node_case_root() / "node"}) {
    if (!has_ties_of_float(folder)) continue;
    const NodeCase node_case{folder};
    const Model model = node_case.load().value();
    Network<float> net{shared_context(), model};
    const auto run = [&](const auto& from, const auto& to) { net.run(from, to); };
    CHECK(node_case.is_answered_by(model, answers(model, node_case.inputs(model), run)));
    ++tried;
  }
  CHECK(tried == 2);
}

TEST_CASE("ONNX's own cases are each right or refused", "[host]") {
  if (!exists(node_case_root())) LAMINA_SKIP("libonnx-testdata is not installed");
  const auto [suite, fewest] =
      GENERATE(table<std::string, int>({{"node", 380}, {"pytorch-converted", 30}, {"pytorch-operator", 20}}));
  int right = 0;
  for (const std::filesystem::path& folder : std::filesystem::directory_iterator{node_case_root() / suite}) {
    // These store bfloat16 as uint16, so making an input a constant changes what they mean.
    if (detail::contains(folder.filename().string(), "BFLOAT16")) continue;
    if (has_ties_of_float(folder)) continue;
    CAPTURE(folder);
    const NodeCase node_case{folder};
    const std::optional<Model> model = node_case.load();
    if (!model) continue;
    const Model simplified{detail::simplify(model->graph(), model->precision()), model->precision()};
    const Table inputs = node_case.inputs(*model);
    CHECK(node_case.is_answered_by(*model, reference_answers(*model, inputs)));
    CHECK(node_case.is_answered_by(*model, reference_answers(simplified, inputs)));
    ++right;
  }
  CAPTURE(suite);
  CHECK(right >= fewest);
}

}  // namespace lamina::test
