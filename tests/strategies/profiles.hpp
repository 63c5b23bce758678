// Devices that are only described, and what lamina would run on them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/choose/choice.hpp>
#include <lamina/device/families.hpp>
#include <lamina/model/model.hpp>

namespace lamina::test {

/// A GPU with nothing beyond OpenCL 1.2.
inline detail::DeviceProfile plain_gpu(std::size_t compute_units = 40) {
  detail::DeviceProfile profile;
  profile.kind = DeviceKind::gpu;
  profile.compute_units = compute_units;
  profile.memory = std::size_t{8} << 30U;
  profile.largest_buffer = profile.memory / 4;
  profile.local_memory = 48 << 10U;
  profile.largest_group = 1024;
  profile.parameter_bytes = 4096;
  return profile;
}

/// A card as its driver reports it.
struct Card {
  const char* name;
  std::size_t compute_units;
  std::size_t local_kibibytes;
  std::size_t largest_group;
  detail::GpuReport report;
  bool shares_host_memory = false;

  operator detail::DeviceProfile() const {
    detail::DeviceProfile profile = plain_gpu(compute_units);
    profile.name = name;
    profile.local_memory = local_kibibytes << 10U;
    profile.largest_group = largest_group;
    profile.shares_host_memory = shares_host_memory;
    detail::describe_gpu(profile, report);
    return profile;
  }
};

inline detail::DeviceProfile nvidia_gpu(unsigned version, std::size_t compute_units, unsigned megahertz = 0) {
  return Card{"",
              compute_units,
              48,
              1024,
              {.megahertz = megahertz, .has_watchdog = false, .nvidia_version = version}};
}

constexpr detail::GpuReport intel(unsigned megahertz, unsigned lanes, bool matrices) {
  return {.megahertz = megahertz,
          .intel_lanes = lanes,
          .intel_execution_units = 128 / lanes,
          .intel_matrices = matrices};
}

inline detail::DeviceProfile h200() { return nvidia_gpu(90, 132); }
inline detail::DeviceProfile a100() { return nvidia_gpu(80, 108); }
inline constexpr Card rtx_3090{"GeForce RTX 3090", 82, 48, 1024, {.megahertz = 1695, .nvidia_version = 86}};
inline constexpr Card rtx_2080{"GeForce RTX 2080", 46, 48, 1024, {.megahertz = 1710, .nvidia_version = 75}};
inline constexpr Card rx_7900_xtx{"gfx1100", 48, 64, 256, {.megahertz = 2500, .amd_wave_lanes = 32}};
inline constexpr Card rx_9070_xt{"gfx1201", 32, 64, 256, {.megahertz = 2970, .amd_wave_lanes = 32}};
inline constexpr Card mi300x{
    "gfx942:sramecc+:xnack-", 304, 64, 256, {.megahertz = 2100, .amd_wave_lanes = 64}};
inline constexpr Card arc_b580{"Arc B580", 160, 128, 1024, intel(2850, 16, true)};
inline constexpr Card arc_a770{"Arc A770", 512, 64, 1024, intel(2400, 8, true)};
inline constexpr Card iris_xe{"Iris Xe", 96, 64, 512, intel(1300, 8, false), true};
inline constexpr Card mali_g610{"Mali-G610", 4, 32, 1024, {.megahertz = 1000, .has_own_local_memory = false},
                                true};
inline constexpr Card apple_m1{"Apple M1", 8, 32, 256, {.megahertz = 1000}, true};

inline detail::DeviceProfile eight_cores() {
  detail::DeviceProfile profile = plain_gpu(8);
  profile.kind = DeviceKind::cpu;
  profile.float_lanes = 8;
  profile.local_memory = 512 << 10U;
  return profile;
}

detail::Schedule schedule_of(const Model& model, ElementType precision);

/// A model on such a device.
class PaperPlan {
 public:
  PaperPlan(detail::DeviceProfile device, const Model& model, detail::Precision precision, std::size_t rows)
      : device_(std::move(device)),
        schedule_(schedule_of(model, precision.storage)),
        precision_(precision),
        rows_(rows) {}

  [[nodiscard]] detail::Problem problem() const { return {schedule_, device_, precision_, rows_}; }

  [[nodiscard]] std::vector<detail::Choice> choices(const std::string& forced = {}) const {
    return detail::choose(problem(), {.vendor = true, .forced = forced});
  }

  [[nodiscard]] std::vector<detail::Launch> launches(const detail::Choice& choice) const {
    return choice.launches(problem());
  }

  [[nodiscard]] std::vector<detail::Launch> launches(const std::string& forced) const {
    std::vector<detail::Launch> all;
    for (const detail::Choice& choice : choices(forced)) {
      for (const detail::Launch& launch : launches(choice)) all.push_back(launch);
    }
    return all;
  }

 private:
  detail::DeviceProfile device_;
  detail::Schedule schedule_;
  detail::Precision precision_;
  std::size_t rows_;
};

}  // namespace lamina::test
