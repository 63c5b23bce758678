// Every strategy's kernels, compiled with no device: by clang, and NVIDIA's by ptxas too.
#include <cstddef>
#include <map>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "compilers.hpp"
#include "profiles.hpp"
#include "sequence_models.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"
#include "support/recurrent_models.hpp"

using namespace lamina;
using namespace lamina::test;
using detail::cat;

namespace {

Outcome check_syntax(const std::string& text) { return run_on(cat(nvidia_clang, "-fsyntax-only"), text); }

/// Has a stage for every strategy, with widths that fill no tile.
Model every_kind_of_stage() {
  Model model{29};
  Value x = model.last();
  for (const unsigned width : {45U, 46U, 47U}) x = random_dense(model, x, width, Activation::tanh, width);
  const Value scores = model.apply(Activation::softmax, x);
  return model.output("output", scores).output("both", model.concat({scores, x}));
}

/// A program of each shape that any device is offered, by "strategy:shape in type".
std::map<std::string, std::vector<detail::Launch>> every_offer() {
  std::map<std::string, std::vector<detail::Launch>> found;
  const auto add = [&](const PaperPlan& plan, const std::string& with_ends = {}) {
    const detail::Problem problem = plan.problem();
    for (std::size_t first = 0; first < (with_ends.empty() ? problem.schedule.stages.size() : 1); ++first) {
      for (const detail::Choice& choice : detail::choices_at(problem, first, /*vendor=*/true)) {
        const std::string type{problem.precision.fast ? "fast" : name_of(problem.precision.storage)};
        const std::string name = cat(choice.name(), " in ", type, with_ends);
        if (!with_ends.empty() && !detail::contains(name, "tiled:") && !detail::contains(name, "_tiles:"))
          continue;
        if (!found.contains(name)) found[name] = plan.launches(choice);
      }
    }
  };
  for (const detail::DeviceProfile& device : {h200(), eight_cores()}) {
    for (const detail::Precision precision : {detail::Precision{ElementType::float16},
                                              {ElementType::float32},
                                              {ElementType::float32, true},
                                              {ElementType::float64}}) {
      for (const std::size_t rows : {1U, 512U}) add({device, every_kind_of_stage(), precision, rows});
      add({device, sliced_layers(24, 300, Activation::softmax), precision, 512}, " with slices and a norm");
      add({device, population({random_chain({5, 6}, Activation::tanh)}), precision, 32});
      add({device, scan_of(random_lstm_step(3, 20), {.steps = 4}), precision, 32});
      add({device, random_chain({256, 256, 256}, Activation::relu), precision,
           32});  // Its columns are shared.
    }
  }
  return found;
}

std::string strategy_of(const std::string& name) { return name.substr(0, name.find(':')); }

}  // namespace

TEST_CASE("every shape of every strategy is valid OpenCL C, with no macro left undefined") {
  if (!is_installed("clang-16")) LAMINA_SKIP("clang-16 is not installed");
  std::set<std::string> strategies;
  std::set<std::string> done;
  for (const auto& [name, launches] : every_offer()) {
    strategies.insert(strategy_of(name));
    // Each shape once, and each strategy in every type.
    const std::size_t type = name.find(' ');
    const bool is_new_shape = done.insert(name.substr(0, type)).second;
    if (!done.insert(strategy_of(name) + name.substr(type)).second && !is_new_shape) continue;
    for (const detail::Launch& launch : launches) {
      const Outcome outcome = check_syntax(launch.source.text);
      INFO(name << '\n' << outcome.log);
      CHECK(outcome.passed);
    }
  }
  CHECK(strategies.size() == detail::strategies().size());
}

TEST_CASE("NVIDIA's assembler takes the instructions of every vendor strategy, in every type") {
  if (!has_nvidia_compiler()) LAMINA_SKIP("clang-16, libclc or ptxas is not installed");
  std::set<std::string> done;
  for (const auto& [name, launches] : every_offer()) {
    const detail::ProgramSource& source = launches.back().source;
    if (!detail::contains(source.text, "\"nvidia/warps.cl\"")) continue;
    if (!done.insert(cat(strategy_of(name), source.patch != nullptr, name.substr(name.find(' ')))).second)
      continue;
    const Outcome outcome = compile_for_nvidia(source, "sm_90a", "-O0");
    INFO(name << '\n' << outcome.log);
    CHECK(outcome.passed);
  }
  CHECK(done.size() >= 21);
}

TEST_CASE("NVIDIA's assembler takes a tile of tokens") {
  if (!has_nvidia_compiler()) LAMINA_SKIP("clang-16, libclc or ptxas is not installed");
  const PaperPlan plan{h200(), every_kind_of_window(5), {ElementType::float32}, 512};
  for (const std::string shape : {"64x32/64/tokens", "hopper64x64/128/tokens"}) {
    const detail::Choice choice = plan.choices("mma_fused_tile:" + shape).front();
    REQUIRE(choice.offer.shape == shape);
    const Outcome outcome = compile_for_nvidia(plan.launches(choice).back().source, "sm_90a", "-O0");
    INFO(outcome.log);
    CHECK(outcome.passed);
  }
}

TEST_CASE("clang turns the products for AMD's cards into their matrix instructions") {
  if (!is_installed("clang-16")) LAMINA_SKIP("clang-16 is not installed");
  const auto check = [](const Card& card, ElementType type, const char* target, const char* instruction) {
    const PaperPlan plan{card, random_chain({32, 16}, Activation::relu), {type}, 32};
    const Outcome outcome =
        run_on(cat("clang-16 ", amd_options, target), plan.launches("mma_tiles").back().source.text);
    INFO(outcome.log.substr(0, 2000));
    CHECK((outcome.passed && detail::contains(outcome.log, instruction)));
  };
  check(rx_7900_xtx, ElementType::float16, "gfx1100", "v_wmma_f32_16x16x16_f16");
  check(mi300x, ElementType::float16, "gfx90a", "v_mfma_f32_16x16x16f16");
  check(mi300x, ElementType::float32, "gfx90a", "v_mfma_f32_16x16x4f32");
}

TEST_CASE("a parameter that the host forgot fails the build, which names it with its file and line") {
  if (!is_installed("clang-16")) LAMINA_SKIP("clang-16 is not installed");
  const PaperPlan plan{h200(), random_chain({32, 64, 16}, Activation::relu), {ElementType::float16}, 4096};
  const std::string text = plan.launches("mma_tiles").back().source.text;
  for (const std::string parameter : {"WARP_GROUPS", "INTEGER_RESULT", "STAGES"}) {
    const std::regex definition{"#define " + parameter + " [^\n]*"};
    const Outcome outcome =
        run_on(cat(nvidia_clang, "-w -fsyntax-only"), std::regex_replace(text, definition, ""));
    INFO(outcome.log);
    CHECK(!outcome.passed);
    CHECK(std::regex_search(outcome.log, std::regex{R"(^\w+/\w+\.cl:\d+:\d+: error: [^\n]*)" + parameter}));
  }
}
