// Devices that are only described, and what lamina would run on them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <lamina/choose/choice.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/simplify.hpp>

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

inline detail::DeviceProfile nvidia_gpu(unsigned version, std::size_t compute_units) {
  detail::DeviceProfile profile = plain_gpu(compute_units);
  profile.capabilities = detail::nvidia_capabilities(version);
  return profile;
}

inline detail::DeviceProfile h200() { return nvidia_gpu(90, 132); }
inline detail::DeviceProfile a100() { return nvidia_gpu(80, 108); }

inline detail::DeviceProfile eight_cores() {
  detail::DeviceProfile profile = plain_gpu(8);
  profile.kind = DeviceKind::cpu;
  profile.float_lanes = 8;
  profile.local_memory = 512 << 10U;
  return profile;
}

/// A model on such a device.
class PaperPlan {
 public:
  PaperPlan(detail::DeviceProfile device, const Model& model, detail::Precision precision, std::size_t rows)
      : device_(std::move(device)),
        schedule_(detail::schedule(detail::simplify(model.graph(), precision.storage))),
        precision_(precision),
        rows_(rows) {}

  [[nodiscard]] detail::Problem problem() const { return {schedule_, device_, precision_, rows_}; }

  [[nodiscard]] std::vector<detail::Choice> choices(const std::string& forced = {}) const {
    return detail::choose(problem(), {.vendor = true, .forced = forced});
  }

  [[nodiscard]] std::vector<detail::Launch> launches(const detail::Choice& choice) const {
    return choice.strategy->launches(problem(), choice.first, choice.offer);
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
