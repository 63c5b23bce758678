// Measuring a device's rates, once: the host's side of kernels/calibration.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <lamina/device/memory.hpp>
#include <lamina/strategies/matrix/instructions.hpp>

namespace lamina::detail {

/// Times the kernels, on a queue and a buffer of its own. Rates are in the units of `Rates`.
class RateMeter {
 public:
  explicit RateMeter(Device& device)
      : device_(&device),
        queue_(device.new_queue()),
        bytes_(bytes_beyond_caches(device.facts)),
        data_(make_buffer(device, bytes_)) {
    queue_.fill(data_, bytes_, std::array<std::byte, 4>{});
  }

  double launch_time() {
    const Kernel kernel = kernel_of(source(ElementType::float32), "products");
    return time_of_one([&](cl_uint count) { run(kernel, 1, count); });
  }

  double memory_bytes() {
    const Kernel kernel = kernel_of(source(ElementType::float32), "reads");
    const double time = time_of_one([&](cl_uint count) { run(kernel, bytes_ / (64 * group), count); });
    return cost::of(bytes_) / cost::of(device_->facts.compute_units) / time;
  }

  double products(ElementType type) { return 64 * steps_rate(source(type), "products"); }
  double staged_products() { return 64 * steps_rate(source(ElementType::float32), "staged_products"); }

  double matrix_instruction(const matrix::Instruction& instruction) {
    const std::string unit = matrix::text_of(instruction, /*emulated=*/false);
    ProgramSource program = source(ElementType::float16, unit + include("calibration/matrix.cl"));
    program.is_risky = true;
    return 2048 / (512 * steps_rate(program, "matrix_products"));
  }

  static constexpr std::size_t group = 64;

 private:
  static std::size_t bytes_beyond_caches(const DeviceInfo& device) {
    const std::size_t wanted = std::size_t{device.shares_host_memory ? 64U : 512U} << 20U;
    return round_up(smaller(wanted, smaller(device.memory / 16, device.largest_buffer / 2)), 64 * group);
  }

  static ProgramSource source(ElementType type, const std::string& text = include("calibration/rates.cl")) {
    return {assemble(cat(define("STORAGE_BITS", 8 * size_of(type)), define("GROUP", group), text))};
  }

  Kernel kernel_of(const ProgramSource& program, const std::string& name) {
    Kernel kernel = make_kernel(*device_, program, name);
    kernel.set_from(0, data_(), cl_uint{0});
    return kernel;
  }

  void run(const Kernel& kernel, std::size_t groups, cl_uint launches) {
    for (cl_uint i = 0; i < launches; ++i) queue_.launch(kernel, {groups, group});
    queue_.finish();
  }

  /// Steps of a work-item that one compute unit does in a microsecond.
  double steps_rate(const ProgramSource& program, const std::string& name) {
    constexpr std::size_t unit_groups = 32;
    Kernel kernel = kernel_of(program, name);
    return unit_groups * group / time_of_one([&](cl_uint steps) {
             kernel.set(1, steps);
             run(kernel, unit_groups * device_->facts.compute_units, 1);
           });
  }

  /// Microseconds for one of the `count` things that `work(count)` does: the best of several spells that are
  /// long enough to hide the launch, and for an idle GPU to raise its clock.
  template <class Work>
  static double time_of_one(const Work& work) {
    constexpr double least_time = 10e3;
    const auto time_of = [&](cl_uint count) {
      const auto start = std::chrono::steady_clock::now();
      work(count);
      return std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - start}.count();
    };
    work(1);  // Drivers finish compiling at the first launch.
    cl_uint count = 1;
    while (count < 1U << 24U && time_of(count) < least_time) count *= 2;
    double best = time_of(count);
    for (int spell = 0; spell < 4; ++spell) best = std::fmin(best, time_of(count));
    return best / count;
  }

  Device* device_;
  Queue queue_;
  std::size_t bytes_;
  DeviceBuffer data_;
};

/// How many factors of √2 lie from `expected` to `measured`, so that noise seldom changes a rate.
inline int half_octaves(double measured, double expected) {
  return static_cast<int>(std::lround(std::fmax(-40, std::fmin(2 * std::log2(measured / expected), 40))));
}

/// Replaces the rates of the device's family by measured ones, which the cache keeps. Without a cache every
/// start would pay for it, so nothing is measured; nor where the estimates have been tried as they are.
inline void calibrate(Device& device) {
  const DeviceFacts& facts = device.facts;
  if (facts.has_tried_estimates || facts.largest_group < RateMeter::group || !device.disk.prepare()) return;
  std::optional<RateMeter> meter;
  const auto factor_for = [&](std::string_view name, double expected, const auto& measure) {
    const std::string key = cat("rate of ", name, " against ", expected);
    try {
      if (!device.results.recall(key))
        device.results.record(key,
                              cat(half_octaves(measure(meter ? *meter : meter.emplace(device)), expected)));
    } catch (const BuildError&) {
      device.results.record(key, "0");
    } catch (const DeviceError&) {
      // The device may be short of memory only now.
    }
    const std::string text = device.results.recall(key).value_or("0");
    int count = 0;
    std::from_chars(text.data(), text.data() + text.size(), count);
    return std::exp2(count / 2.0);
  };

  Rates& rates = device.facts.rates;
  rates.float_products *= factor_for("float", rates.float_products,
                                     [](RateMeter& on) { return on.products(ElementType::float32); });
  if (facts.has_double) {
    rates.double_products *= factor_for("double", rates.double_products,
                                        [](RateMeter& on) { return on.products(ElementType::float64); });
  }
  rates.memory_bytes *=
      factor_for("memory", rates.memory_bytes, [](RateMeter& on) { return on.memory_bytes(); });
  rates.cache_bytes = cost::longer(rates.cache_bytes, rates.memory_bytes);

  // These kernels do less than real ones, so they can only show that the family's figure is too good.
  const double slowness = factor_for("local memory", rates.local_slowness, [](RateMeter& on) {
    return 0.85 * on.products(ElementType::float32) / on.staged_products();
  });
  rates.local_slowness *= cost::longer(1, slowness);
  const double delay =
      cost::longer(1, factor_for("launch", rates.launch, [](RateMeter& on) { return on.launch_time(); }));
  rates.launch *= delay;
  rates.host_launch = cost::longer(rates.host_launch, rates.launch);

  const MatrixUnit unit = facts.capabilities.matrix_unit;
  const matrix::Instruction* instruction =
      matrix::instruction_of(unit < MatrixUnit::nvidia_turing ? unit : MatrixUnit::nvidia_turing);
  if (instruction == nullptr || device.portable) return;
  rates.matrix_instruction *= factor_for("matrix", rates.matrix_instruction,
                                         [&](RateMeter& on) { return on.matrix_instruction(*instruction); });
}

}  // namespace lamina::detail
