// Choosing among made-up devices.
#include "helpers.hpp"

#include <array>
#include <string>
#include <vector>

namespace lamina::test {
namespace {

detail::DeviceFacts made_up_device(const std::string& name, const std::string& vendor, DeviceKind kind,
                                   std::size_t compute_units, bool shares_host_memory) {
  detail::DeviceFacts facts;
  facts.name = name;
  facts.vendor = vendor;
  facts.platform = vendor + " OpenCL";
  facts.kind = kind;
  facts.compute_units = compute_units;
  facts.shares_host_memory = shares_host_memory;
  return facts;
}

detail::DeviceFacts made_up_gpu(const std::string& name, const std::string& vendor, std::size_t compute_units,
                                const detail::GpuReport& report, bool shares_host_memory = false) {
  detail::DeviceFacts facts =
      made_up_device(name, vendor, DeviceKind::gpu, compute_units, shares_host_memory);
  detail::describe_gpu(facts, report);
  return facts;
}

TEST_CASE("the default device is the one that is likely to be fastest", "[host]") {
  // Slowest first.
  const std::vector all{made_up_device("EPYC", "PoCL", DeviceKind::cpu, 128, true),
                        made_up_gpu("Iris Xe", "Intel", 96,
                                    {.megahertz = 1300, .intel_lanes = 8, .intel_execution_units = 16}, true),
                        made_up_gpu("Arc A380", "Intel", 128,
                                    {.megahertz = 2450, .intel_lanes = 8, .intel_execution_units = 16}),
                        made_up_gpu("gfx1151", "AMD", 20, {.megahertz = 2900, .amd_wave_lanes = 32}, true),
                        made_up_gpu("RTX 4070", "NVIDIA", 46, {.megahertz = 2475, .nvidia_version = 89}),
                        made_up_gpu("H200", "NVIDIA", 132, {.megahertz = 1980, .nvidia_version = 90})};
  for (auto end = all.begin() + 1; end != all.end(); ++end)
    CHECK(detail::choose_device({all.begin(), end + 1}, "").name == end->name);
}

TEST_CASE("AMD's matrix unit follows from the architecture's name and its waves", "[host]") {
  using enum detail::MatrixUnit;
  const auto unit = [](const char* name, unsigned lanes) {
    return made_up_gpu(name, "AMD", 8, {.amd_wave_lanes = lanes}).capabilities.matrix_unit;
  };
  CHECK(unit("gfx90a:sramecc+:xnack-", 64) == amd_mfma);
  CHECK(unit("gfx1103", 32) == amd_gfx11);
  CHECK(unit("gfx1201", 32) == amd_gfx12);
  for (const char* name : {"gfx90c", "gfx906", "gfx1100"}) CHECK(unit(name, 64) == none);
  for (const char* name : {"gfx1030", "gfx1250"}) CHECK(unit(name, 32) == none);
  CHECK(unit("gfx1100", 0) == none);  // Another driver, with another compiler.
}

TEST_CASE("an Intel GPU is read from its driver as sub-slices with a matrix unit") {
  shared_context();
  const Watch watch{Pretence{}
                        .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                        .answer(CL_DEVICE_VENDOR, "Intel(R) Corporation")
                        .answer(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{160})
                        .answer(CL_DEVICE_EXTENSIONS,
                                "cl_intel_required_subgroup_size cl_intel_device_attribute_query "
                                "cl_intel_subgroup_matrix_multiply_accumulate")
                        .answer(0x4108, std::array<std::size_t, 2>{16, 32})
                        .answer(0x4254, cl_uint{8})};
  const Context context = fresh_context({.cache_dir = ""});
  CHECK(context.device().compute_units == 20);
  CHECK(detail::device_of(context)->facts.capabilities.matrix_unit == detail::MatrixUnit::intel_16);
}

TEST_CASE("a device is chosen by merit, index, kind or part of a name", "[host]") {
  const std::vector all{made_up_device("EPYC", "PoCL", DeviceKind::cpu, 128, true),
                        made_up_device("Iris Xe", "Intel", DeviceKind::gpu, 6, true),
                        made_up_device("RTX 3050", "NVIDIA", DeviceKind::gpu, 20, false),
                        made_up_device("RTX 4090", "NVIDIA", DeviceKind::gpu, 80, false)};
  const auto chosen = [&](const char* wanted) { return detail::choose_device(all, wanted).name; };
  CHECK(chosen("") == "RTX 4090");
  CHECK(chosen("GPU") == "RTX 4090");
  CHECK(chosen("cpu") == "EPYC");
  CHECK(chosen("1") == "Iris Xe");
  CHECK(chosen("3050") == "RTX 3050");
  CHECK(chosen("nvidia") == "RTX 4090");
  CHECK(chosen("intel opencl") == "Iris Xe");
  CHECK_ERROR(chosen("4"), DeviceError, "0: EPYC (cpu); 1: Iris Xe (gpu)");
  CHECK_ERROR(chosen("accelerator"), DeviceError, "no OpenCL device matches \"accelerator\"");
}

TEST_CASE("a GPU that cannot run the kernels gives way to a CPU", "[host]") {
  std::vector all{made_up_device("Radeon", "Clover", DeviceKind::gpu, 36, false),
                  made_up_device("EPYC", "PoCL", DeviceKind::cpu, 2, true)};
  all[0].version = "OpenCL 1.1 Mesa 22.3.6";
  CHECK(detail::choose_device(all, "").name == "EPYC");
  all[0].version = "OpenCL 3.0";
  all[0].is_embedded = true;
  CHECK(detail::choose_device(all, "").name == "EPYC");
  all[0].extensions = "cles_khr_int64";
  CHECK(detail::choose_device(all, "").name == "Radeon");
}

}  // namespace
}  // namespace lamina::test
