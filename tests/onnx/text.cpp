// Text that goes into a model, and the names of its columns.
#include "onnx/checks.hpp"
#include "support/files.hpp"

namespace lamina::test {
namespace {

using onnx::Texts;

Model saved_and_loaded(const Model& model) {
  const TempDir folder;
  save_onnx(model, folder / "model.onnx");
  return load_onnx(folder / "model.onnx");
}

}  // namespace

TEST_CASE("A text input holds indices into the categories that its encoders list", "[host]") {
  const Model model =
      OnnxFile{}
          .text_input("kind", {batch, 1})
          .output("hot")
          .output("code")
          .node("ai.onnx.ml:OneHotEncoder", {"kind"}, {"hot"},
                {texts_attribute("cats_strings", {"fan", "pump"})})
          .node("ai.onnx.ml:LabelEncoder", {"kind"}, {"code"},
                {texts_attribute("keys_strings", {"valve", "fan"}),
                 integers_attribute("values_int64s", {7, 8}), integer_attribute("default_int64", 9)})
          .load();
  CHECK(model.inputs().front().labels == Texts{"fan", "pump", "valve"});
  for (const Model& each : {model, saved_and_loaded(model)}) {
    const Table answers = reference_answers(each, {{"kind", {0, 1, 2, -1}}});
    CHECK(answers.at("hot") == Reals{1, 0, 0, 1, 0, 0, 0, 0});
    CHECK(answers.at("code") == Reals{8, 9, 7, 9});
  }
}

TEST_CASE("Text inputs that are joined share their categories", "[host]") {
  const Model model = OnnxFile{}
                          .text_input("a", {batch, 1})
                          .text_input("b", {batch, 1})
                          .output("hot")
                          .node("Concat", {"a", "b"}, {"both"}, {integer_attribute("axis", 1)})
                          .node("ai.onnx.ml:OneHotEncoder", {"both"}, {"hot"},
                                {texts_attribute("cats_strings", {"no", "yes"})})
                          .load();
  CHECK(model.inputs().back().labels == Texts{"no", "yes"});
  CHECK(reference_answers(model, {{"a", {1}}, {"b", {0}}}).at("hot") == Reals{0, 1, 1, 0});
  CHECK_THAT(refusal(OnnxFile{}.text_input("a", {batch, 1}).output("y").node("Identity", {"a"}, {"y"})),
             ContainsSubstring("categories"));
}

TEST_CASE("A model within another keeps its answers, and the names of columns are saved", "[host]") {
  Model inner{2};
  inner.dense(1, {2, 3}, {1});
  Model model;
  const Value x = model.input({.name = "x", .width = 2, .columns = {"a.b", "c, \"d\""}});
  const Value once = model.apply(inner, {x}).front();
  model.output(Port{.name = "y", .columns = {"twice"}},
               model.apply(inner, {model.concat({once, once})}).front());
  CHECK(model.parameter_count() == inner.parameter_count());

  const Model loaded = saved_and_loaded(model);
  CHECK(loaded.inputs().front().columns == Texts{"a.b", "c, \"d\""});
  CHECK(loaded.outputs().front().columns == Texts{"twice"});
  CHECK(reference(loaded, {1, 1}) == Reals{31});
  CHECK_THROWS_WITH(model.apply(inner, {once}), ContainsSubstring("pass 2 reals"));
  CHECK_THROWS_WITH(model.input({.name = "z", .width = 2, .columns = {"a"}}),
                    ContainsSubstring("all or none"));
}

}  // namespace lamina::test
