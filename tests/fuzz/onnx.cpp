// Whatever loads must also simplify and run.
#include <lamina/model/simplify.hpp>
#include <lamina/onnx.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "onnx/sample_files.hpp"
#include "support/files.hpp"

std::vector<std::string> fuzz_seeds() {
  std::vector<std::string> seeds = lamina::test::sample_files();
  seeds.push_back(lamina::test::file_with_external_data("w.bin").bytes());
  const lamina::test::TempDir folder;
  for (const lamina::Model& model : lamina::test::sample_models()) {
    lamina::save_onnx(model, folder / "seed.onnx");
    seeds.push_back(lamina::test::read_file(folder / "seed.onnx"));
  }
  return seeds;
}

void fuzz_read(std::string_view bytes) {
  const auto external_data = [](const std::string& /*location*/) { return std::vector<std::byte>(64); };
  const lamina::Model model = lamina::test::load_bytes(bytes, {.external_data = external_data});
  const lamina::Model simplified{lamina::detail::simplify(model.graph(), model.precision()),
                                 model.precision()};
  lamina::test::Table inputs;
  for (const lamina::Port& port : model.inputs()) inputs[port.name].resize(port.width);
  lamina::test::reference_answers(simplified, inputs);
}
