// Writes the files for the Fortran programs beside this one, and starts them.
#include <cstring>
#include <string>
#include <vector>

#include "bindings/helpers.hpp"
#include "support/device.hpp"
#include "support/sample_models.hpp"
#include "tool/run_tool.hpp"

namespace lamina::test {
namespace {

void require_success(const TempDir& folder, const std::string& program, const std::string& arguments = "") {
  const ToolResult result =
      run_shell(folder, program_command(program_path().parent_path() / program) + ' ' + arguments);
  INFO(result.out << result.err);
  REQUIRE(result.status == 0);
}

}  // namespace

TEST_CASE("The Fortran module takes arrays as they lie") {
  const TempDir folder;
  save_onnx(linear_model(), folder / "linear.onnx");
  save_onnx(model_with_names(), folder / "names.onnx");
  require_success(folder, "fortran_checks");
}

TEST_CASE("Fortran gives the right answers of real models", "[models]") {
  for (const RealModel& real : varied_real_models()) {
    CAPTURE(real.name);
    const ElementType precision = load_onnx(real.file).precision();
    if (precision == ElementType::float64 && !device_has<double>()) continue;
    const TempDir folder;
    for (const auto& [name, file] : real.inputs) {
      const std::vector<double> x = npy_numbers(file);
      write_file(folder / name, {reinterpret_cast<const char*>(x.data()), x.size() * sizeof(double)});
    }
    require_success(folder, "fortran_run", shell_word(real.file.string()));
    for (const auto& [name, file] : real.outputs) {
      const std::string bytes = read_file(folder / name);
      std::vector<double> y(bytes.size() / sizeof(double));
      std::memcpy(y.data(), bytes.data(), bytes.size());
      CHECK(relative_difference(y, npy_numbers(file)) <= real_model_tolerance(precision));
    }
  }
}

}  // namespace lamina::test
