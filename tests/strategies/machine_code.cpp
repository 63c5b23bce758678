// The default plans of other vendors' cards through those vendors' compilers: `./dev compile-kernels`.
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compilers.hpp"
#include "main_cases.hpp"
#include "profiles.hpp"
#include "support/catch.hpp"
#include "support/environment.hpp"

using namespace lamina;
using namespace lamina::test;
using detail::cat;

namespace {

struct MachineCode {
  Outcome outcome;
  std::size_t matrix_instructions;
  std::size_t registers;
  /// For each work-item or, on Intel, each thread. Private arrays that are not in registers count too.
  std::size_t spilled_bytes;
};

std::size_t count_of(const std::string& text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

/// 0 if the label is missing.
std::size_t number_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.rfind(label);
  return at == std::string::npos ? 0 : std::stoul(text.substr(at + label.size(), 20));
}

/// Where the packages of `need_gpu_compilers` are unpacked.
std::string unpacked(std::string_view path) {
  return cat(get_env("LAMINA_COMPILERS").value_or(""), "/usr/", path);
}

MachineCode for_amd(const detail::ProgramSource& source, std::string_view target) {
  // The packaged built-ins are older than these architectures, so they are told of the nearest one.
  const bool is_instinct = target.starts_with("gfx9");
  std::string command = cat("clang-19 ", amd_options, target, " -mcode-object-version=4");
  for (const char* library :
       {"opencl", "ocml", "ockl", "oclc_abi_version_400", "oclc_correctly_rounded_sqrt_off",
        "oclc_daz_opt_off", "oclc_finite_only_off", "oclc_unsafe_math_off",
        is_instinct ? "oclc_isa_version_90a" : "oclc_isa_version_1030",
        is_instinct ? "oclc_wavefrontsize64_on" : "oclc_wavefrontsize64_off"})
    command += cat(" -Xclang -mlink-builtin-bitcode -Xclang \"",
                   unpacked("lib/x86_64-linux-gnu/amdgcn/bitcode/"), library, ".bc\"");
  const Outcome code = run_on(command, source.text);
  return {code, count_of(code.log, is_instinct ? "v_mfma" : "v_wmma"), number_after(code.log, ".vgpr_count:"),
          number_after(code.log, ".private_segment_fixed_size:")};
}

MachineCode for_intel(const detail::ProgramSource& source, std::string_view target) {
  const TempDir folder;
  // This release of ocloc has the extension's functions, but does not announce them.
  const Outcome outcome =
      run_on(cat("LD_LIBRARY_PATH=\"", unpacked("lib/x86_64-linux-gnu"),
                 "\" IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=", folder.path().string(), " \"",
                 unpacked("bin/ocloc"), "\" compile -device ", target, " -out_dir ", folder.path().string(),
                 " -options '-w -Dcl_intel_subgroup_matrix_multiply_accumulate ", source.options, "' -file"),
             source.text);
  // It may try several widths, and keeps the widest that does not spill.
  MachineCode best{outcome, 0, 0, SIZE_MAX};
  for (const auto& entry : std::filesystem::directory_iterator{folder.path()}) {
    if (entry.path().extension() != ".asm") continue;
    const std::string code = read_file(entry.path());
    const std::size_t spilled =
        number_after(code, "//.spill size") + number_after(code, "//.private memory size");
    if (spilled < best.spilled_bytes)
      best = {outcome, count_of(code, "dpas."), number_after(code, "numGRF="), spilled};
  }
  return best;
}

MachineCode for_nvidia(const detail::ProgramSource& source, std::string_view target) {
  const Outcome code = compile_for_nvidia(source, target, "-v");
  return {code, count_of(code.log, "mma.sync"), number_after(code.log, "ptxas info    : Used"),
          number_after(code.log, "bytes stack frame,")};
}

struct Target {
  const char* name;
  Card card;
  const char* architecture;
  MachineCode (*compile)(const detail::ProgramSource&, std::string_view);
};

void report(const Target& target, const detail::Choice& choice, ElementType type,
            const detail::ProgramSource& source) {
  const MachineCode code = target.compile(source, target.architecture);
  const std::string kernel = cat(choice.name(), " in ", name_of(type));
  std::printf("  %-48s %6zu %9zu %7zu\n", kernel.c_str(), code.matrix_instructions, code.registers,
              code.spilled_bytes);
  INFO(target.name << ", " << kernel << '\n' << (code.outcome.passed ? "" : code.outcome.log));
  CHECK(code.outcome.passed);
  CHECK(code.registers > 0);
  CHECK(code.spilled_bytes == 0);
  CHECK((code.matrix_instructions > 0) == choice.strategy->name.starts_with("mma_"));
}

}  // namespace

TEST_CASE("each card's default plans compile to its matrix instructions, and spill nothing",
          "[.][machine-code]") {
  const Target target = GENERATE(values<Target>({
      {"GeForce RTX 3090", rtx_3090, "sm_86", for_nvidia},
      {"GeForce RTX 2080", rtx_2080, "sm_75", for_nvidia},
      {"Radeon RX 7900 XTX", rx_7900_xtx, "gfx1100", for_amd},
      {"Radeon RX 9070 XT", rx_9070_xt, "gfx1201", for_amd},
      {"Instinct MI300X", mi300x, "gfx942", for_amd},
      {"Arc B580", arc_b580, "pvc", for_intel},  // The only one with 16 lanes that this ocloc knows.
      {"Arc A770", arc_a770, "dg2", for_intel},
      {"Iris Xe", iris_xe, "tgllp", for_intel},
  }));
  if (target.compile == for_nvidia && !has_nvidia_compiler())
    LAMINA_SKIP("clang-16, libclc or ptxas is not installed");
  std::printf("\n%-50s matrix registers spilled\n", cat(target.name, ", as ", target.architecture).c_str());
  std::set<std::string> done;
  for (const MainCase& each : main_cases()) {
    const PaperPlan plan{target.card, each.model, {each.type}, each.rows};
    for (const detail::Choice& choice : plan.choices()) {
      const detail::ProgramSource source = plan.launches(choice).back().source;
      if (done.insert(cat(choice.name(), choice.offer.stages, name_of(each.type))).second)
        report(target, choice, each.type, source);
    }
  }
}
