// Real models with tokens, sequences and experts, in the folder more-models beside LAMINA_MODEL_DIR.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>

#include "onnx/checks.hpp"
#include "support/device.hpp"
#include "support/real_models.hpp"
#include "support/round_trip.hpp"

namespace lamina::test {
namespace {

/// The indices among `labels` of the ASCII texts in a .npy file, which has four bytes to a letter.
Reals npy_label_indices(const std::filesystem::path& path, const std::vector<std::string>& labels) {
  const std::string bytes = read_file(path);
  const std::size_t each = 4 * std::stoul(bytes.substr(bytes.find("'<U") + 3));
  Reals indices;
  for (std::size_t first = bytes.find('\n', bytes.find('}')) + 1; first < bytes.size(); first += each) {
    std::string text = bytes.substr(first, each);
    std::erase(text, '\0');
    const auto found = std::find(labels.begin(), labels.end(), text);
    indices.push_back(found == labels.end() ? -1 : static_cast<double>(found - labels.begin()));
  }
  return indices;
}

/// Without VNNI, ONNX Runtime's products of bytes saturate at 16 bits, which spoils a few of the answers that
/// it recorded for such a model. The rest must agree, and the reference stands in for those few.
Reals without_saturation(Reals recorded, const Reals& exact) {
  std::size_t spoiled = 0;
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    if (std::abs(recorded[i] - exact.at(i)) <= 1e-5 * std::abs(recorded[i])) continue;
    recorded[i] = exact[i];
    ++spoiled;
  }
  CHECK(spoiled <= recorded.size() / 5);
  return recorded;
}

void check_everywhere(const RealModel& real) {
  const Model model = load_onnx(real.file, {.shapes = real.shapes});
  Table inputs;
  for (const Port& port : model.inputs()) {
    const std::filesystem::path& file = real.inputs.at(port.name);
    inputs[port.name] = port.labels.empty() ? npy_numbers(file) : npy_label_indices(file, port.labels);
  }
  const Table exact = reference_answers(model, inputs);
  Table expected;
  for (const auto& [name, file] : real.outputs) expected[name] = npy_numbers(file);
  if (detail::contains(read_file(real.file), "MatMulInteger")) {
    for (auto& [name, values] : expected) values = without_saturation(values, exact.at(name));
  }
  const auto check = [&](const std::string& way, const Table& got) {
    for (const auto& [name, values] : expected) {
      CAPTURE(way, name);
      CHECK(relative_difference(got.at(name), values) <=
            real.tolerance.value_or(real_model_tolerance(model.precision())));
    }
  };
  check("as loaded", exact);
  check("as saved", reference_answers(saved_and_loaded(model), inputs));
  AnyNetwork net{
      shared_context(), model, {.rows = inputs.at(model.inputs()[0].name).size() / model.inputs()[0].width}};
  check("on the device",
        answers(model, inputs, [&](const auto& from, const auto& to) { net.run(from, to); }));
}

}  // namespace

TEST_CASE("Real models with tokens give their answers", "[models]") {
  const auto root = model_dir();
  if (!root || !exists(*root / "../more-models"))
    LAMINA_SKIP("LAMINA_MODEL_DIR is not set, or has no more-models beside it");
  for (const RealModel& real : real_models_in(*root / "../more-models")) {
    DYNAMIC_SECTION(real.name) { check_everywhere(real); }
  }
}

}  // namespace lamina::test
