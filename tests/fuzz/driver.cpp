// libFuzzer's entry points. Each other file here supplies the two functions declared below.
#include <lamina/base/error.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

/// Valid files to start from.
std::vector<std::string> fuzz_seeds();

/// Reads one file. It may throw a lamina::Error; any other exception is a finding.
void fuzz_read(std::string_view bytes);

/// Writes the seeds into the folder that LAMINA_FUZZ_CORPUS names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* corpus = std::getenv("LAMINA_FUZZ_CORPUS");
  if (corpus == nullptr) return 0;
  std::filesystem::create_directories(corpus);
  int index = 0;
  for (const std::string& seed : fuzz_seeds()) {
    lamina::test::write_file(std::filesystem::path{corpus} / ("seed-" + std::to_string(index++)), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    fuzz_read({reinterpret_cast<const char*>(data), size});
  } catch (const lamina::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
