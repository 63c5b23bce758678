// Which outputs a Model gets, and what the caller is told of the others.
#include "onnx/checks.hpp"

namespace lamina::test {
namespace {

/// In the manner of ML-Agents.
OnnxFile file_of_agent() {
  return OnnxFile{}
      .input("x", {batch, 2})
      .input("spread", {batch, 2})
      .output("version")
      .output("sampled")
      .output("greedy")
      .output("value")
      .reals("version", {1}, {3})
      .node("RandomNormalLike", {"spread"}, {"noise"})
      .node("Add", {"x", "noise"}, {"sampled"})
      .node("Neg", {"x"}, {"greedy"})
      .node("Abs", {"x"}, {"value"});
}

}  // namespace

TEST_CASE("With no request, the outputs that can be computed are kept", "[host]") {
  OnnxReport report;
  const Model model = file_of_agent().load({.report = &report});
  CHECK(detail::quoted_names(model.outputs()) == R"("greedy", "value")");
  CHECK(detail::quoted_names(model.inputs()) == R"("x")");
  CHECK(report.unused_inputs == std::vector<std::string>{"spread"});
  REQUIRE(report.left_out.size() == 2);
  CHECK(report.left_out[0].name == "version");
  CHECK_THAT(report.left_out[0].reason, ContainsSubstring("constant"));
  CHECK(report.left_out[1].name == "sampled");
  CHECK_THAT(report.left_out[1].reason, ContainsSubstring("RandomNormalLike"));
}

TEST_CASE("No output takes the place of one that cannot be computed", "[host]") {
  const OnnxFile gated = x_to_y({batch, 2}).output("gate").node("Neg", {"x"}, {"gate"});
  const OnnxFile unsupported = OnnxFile{gated}.node("com.example:Experts", {"gate"}, {"y"});
  OnnxReport report;
  const Model model = unsupported.load({.report = &report});
  CHECK(report.left_out.at(0).is_answer);
  CHECK_THROWS_WITH(reference(model, {1, 2}), ContainsSubstring("cannot compute"));
  CHECK(reference_answers(model, {{"x", {1, 2}}}).at("gate") == Reals{-1, -2});
  CHECK(reference(unsupported.load({.outputs = {"gate"}}), {1, 2}) == Reals{-1, -2});

  const OnnxFile sampled =
      OnnxFile{gated}.node("Multinomial", {"gate"}, {"draw"}).node("com.example:Experts", {"draw"}, {"y"});
  CHECK(reference(sampled.load({.report = &report}), {1, 2}) == Reals{-1, -2});
  CHECK(!report.left_out.at(0).is_answer);
}

TEST_CASE("Requested outputs come in the order asked, or not at all", "[host]") {
  const Model model = file_of_agent().load({.outputs = {"value", "version"}});
  CHECK(detail::quoted_names(model.outputs()) == R"("value", "version")");
  CHECK(reference_answers(model, {{"x", {1, 2, 3, 4}}}).at("version") == Reals{3, 3});
  CHECK_THAT(refusal(file_of_agent(), {.outputs = {"greedy", "sampled"}}), ContainsSubstring("noise_node"));
  CHECK_THAT(refusal(file_of_agent(), {.outputs = {"version"}}),
             ContainsSubstring("no output depends on an input"));
  CHECK_THROWS_WITH(file_of_agent().load({.outputs = {"action"}}), ContainsSubstring(R"("greedy")"));
}

TEST_CASE("One message lists every obstacle with its node, also behind another", "[host]") {
  const std::string message = refusal(x_to_y({batch, 2})
                                          .reals("kernel", {1, 1, 2, 2}, {1, 2, 3, 4})
                                          .node("DFT", {"x"}, {"a"})
                                          .node("Tanh", {"a"}, {"t"})
                                          .node("Conv", {"t", "kernel"}, {"b"})
                                          .node("com.example:Relu", {"b"}, {"y"}));
  CHECK_THAT(message, ContainsSubstring(R"(node "a_node" (DFT))"));
  CHECK_THAT(message, ContainsSubstring(R"(node "b_node" (Conv): it is an image convolution)"));
  CHECK_THAT(message, ContainsSubstring(R"(node "y_node" (com.example.Relu))"));
  CHECK_THAT(message, !ContainsSubstring("Tanh"));
}

TEST_CASE("An unknown attribute is refused rather than ignored", "[host]") {
  CHECK_THAT(refusal(x_to_y({batch, 2}, 99).node("Relu", {"x"}, {"y"}, {real_attribute("ceiling", 6)})),
             ContainsSubstring(R"(attribute "ceiling")"));
}

TEST_CASE("Nodes in training mode are refused", "[host]") {
  const OnnxFile start = x_to_y({batch, 1}).reals("c", {1}, {0.5}).reals("yes", {}, std::array{true});
  CHECK_THAT(refusal(OnnxFile{start}.node("Dropout", {"x", "c", "yes"}, {"y"})),
             ContainsSubstring("training mode"));
  CHECK_THAT(refusal(OnnxFile{start}.node("BatchNormalization", {"x", "c", "c", "c", "c"}, {"y"},
                                          {integer_attribute("training_mode", 1)})),
             ContainsSubstring("training mode"));
}

}  // namespace lamina::test
