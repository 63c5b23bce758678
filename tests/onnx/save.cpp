// peer/check_saved.py gives the same files to ONNX's checker and to ONNX Runtime.
#include <lamina/model/graph.hpp>
#include <lamina/model/number_lists.hpp>
#include <lamina/onnx.hpp>
#include <lamina/onnx/save/exporter.hpp>

#include <filesystem>

#include "onnx/checks.hpp"
#include "support/files.hpp"

namespace lamina::test {
namespace {

Model round_trip(const Model& model) {
  const TempDir folder;
  save_onnx(model, folder / "model.onnx");
  return load_onnx(folder / "model.onnx");
}

void check_same_ports(const std::vector<Port>& loaded, const std::vector<Port>& saved,
                      ElementType precision) {
  REQUIRE(detail::quoted_names(loaded) == detail::quoted_names(saved));
  for (std::size_t i = 0; i < saved.size(); ++i) {
    CHECK(loaded[i].width == saved[i].width);
    CHECK(loaded[i].type == (is_real(saved[i].type) ? (std::max)(saved[i].type, precision) : saved[i].type));
    CHECK(loaded[i].labels == saved[i].labels);
  }
}

}  // namespace

TEST_CASE("Every operation, function and port type survives saving and loading", "[host]") {
  for (const Model& model : sample_models()) {
    const Model loaded = round_trip(model);
    check_same_ports(loaded.inputs(), model.inputs(), model.precision());
    check_same_ports(loaded.outputs(), model.outputs(), model.precision());
    const Table inputs = sample_inputs(model, 4);
    const Table got = reference_answers(loaded, inputs);
    const double tolerance = model.precision() == ElementType::float64   ? 1e-14
                             : model.precision() == ElementType::float32 ? 1e-7
                                                                         : 1e-3;
    for (const auto& [name, expected] : reference_answers(model, inputs)) {
      CAPTURE(name, name_of(model.precision()));
      CHECK(relative_difference(got.at(name), expected) < tolerance);
    }
  }
}

TEST_CASE("Weights are saved bit for bit, in the model's precision", "[host]") {
  const ElementType precision = GENERATE(ElementType::float16, ElementType::float32, ElementType::float64);
  const Numbers weights{elements_of(Reals{0.1, -1e-7}), precision};
  const Model loaded = round_trip(Model{2}.dense(1, weights, {}));
  CHECK(loaded.precision() == precision);
  CHECK(detail::identical(loaded.graph()[1].numbers, weights));
}

TEST_CASE("A half model with a number beyond half is saved in float", "[host]") {
  const Model loaded = round_trip(Model{1}.dense(1, std::array{half{1}}, {1e6}));
  CHECK(reference(loaded, {1}) == Reals{1'000'001});
}

TEST_CASE("Saved integer functions keep their edge cases", "[host]") {
  Model model;
  const Value whole = model.apply(Function::to_integer, {model.input("x", 4)});
  model.output("y", model.concat({whole, model.apply(Function::divide, {whole, whole})}));
  const Reals x{NAN, -1e30, INFINITY, -2.5};
  std::vector<std::int64_t> y(8);
  reference(round_trip(model), {{"x", x}}, {{"y", y}});
  CHECK(y == std::vector<std::int64_t>{0, INT64_MIN, INT64_MAX, -2, 0, 1, 1, 1});
}

TEST_CASE("Weights too large for one file go to a second", "[host]") {
  const TempDir folder;
  const Model model = Model{20}.dense(20, sample_numbers(400), sample_numbers(20));
  onnx::Exporter{model}.run().write(folder / "model.onnx", /*most_bytes=*/1000);
  CHECK(file_size(folder / "model.onnx") < 1000);
  CHECK(file_size(folder / "model.onnx.data") == 420 * sizeof(double));
  CHECK(reference(load_onnx(folder / "model.onnx"), sample_numbers(20)) ==
        reference(model, sample_numbers(20)));
}

TEST_CASE("A failed save leaves the existing file as it was", "[host]") {
  const TempDir folder;
  write_file(folder / "model.onnx", "old");
  Model clash;
  clash.output("state", clash.apply(Function::negate, {clash.input("state", 1)}));
  CHECK_THROWS_WITH(save_onnx(clash, folder / "model.onnx"), ContainsSubstring(R"(both named "state")"));
  CHECK_THROWS_AS(save_onnx(Model{}, folder / "model.onnx"), ModelError);
  CHECK_THROWS_WITH(save_onnx(Model{1}, folder / "absent/model.onnx"), ContainsSubstring("cannot write"));
  CHECK(read_file(folder / "model.onnx") == "old");
  CHECK(std::distance(std::filesystem::directory_iterator{folder.path()}, {}) == 1);
}

}  // namespace lamina::test
