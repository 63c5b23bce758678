#pragma once

#include "driver.hpp"

#include <cstddef>
#include <filesystem>
#include <future>
#include <latch>
#include <string>
#include <vector>

#include <lamina/device/memory.hpp>

#include "support/environment.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace lamina::test {

/// The network of most tests here, so that they share its kernels.
inline Model tiny_model(unsigned seed = 1) { return random_chain({4, 4, 1}, Activation::tanh, seed); }

/// Rows of it that are too many to go to the device in one write.
inline constexpr std::size_t many_rows = 70'001;

inline bool is_right(Network<float>& net, std::size_t rows, unsigned seed = 1) {
  return error_on_random_rows(net, tiny_model(seed), rows) <= tolerance<float>;
}

/// A Context that reads the device's facts anew and has built nothing. It is quick to make, unlike an OpenCL
/// context on a GPU.
inline Context fresh_context(const ContextOptions& options = {}) {
  return Context{shared_context().queue(), options};
}

/// One that takes its device for a GPU with an emulated matrix unit.
inline Context emulating_context(const ContextOptions& options) {
  const Context context = fresh_context(options);
  detail::DeviceProfile& device = detail::device_of(context)->facts;
  device.kind = DeviceKind::gpu;
  device.compute_units = 2;
  device.capabilities = {.matrix_unit = detail::MatrixUnit::amd_gfx12, .emulates_matrix_unit = true};
  device.rates = {};
  return context;
}

/// A program that costs little to build.
inline const detail::ProgramSource answer_source{"kernel void answer(global int* y) { *y = 42; }"};

/// Builds and runs it.
inline cl_int run_answer(const Context& context) {
  detail::Device& device = *detail::device_of(context);
  const cl::Buffer buffer = detail::make_buffer(device, sizeof(cl_int));
  detail::Kernel kernel{device.programs.get(answer_source), "answer"};
  kernel.set(0, buffer);
  device.queue.launch(kernel, {1, 1});
  cl_int result = 0;
  device.queue.read(buffer, 0, sizeof result, &result, detail::Wait::yes);
  return result;
}

inline constexpr unsigned thread_count = 8;

/// Starts `work(index)` on all threads at once. Each returns whether its results were right.
template <class Work>
void check_on_threads(const Work& work) {
  std::latch start{thread_count};
  std::vector<std::future<bool>> results;
  for (unsigned index = 0; index < thread_count; ++index) {
    results.push_back(std::async(std::launch::async, [&, index] {
      start.arrive_and_wait();
      return work(index);
    }));
  }
  for (std::future<bool>& result : results) CHECK(result.get());
}

inline std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

}  // namespace lamina::test
