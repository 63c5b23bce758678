// Choosing among made-up devices.
#include "helpers.hpp"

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

TEST_CASE("a device is chosen by merit, index, kind or part of a name", "[host]") {
  const std::vector all{made_up_device("EPYC", "PoCL", DeviceKind::cpu, 128, true),
                        made_up_device("Iris Xe", "Intel", DeviceKind::gpu, 96, true),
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
