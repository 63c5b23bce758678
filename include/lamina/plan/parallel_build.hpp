#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

#include <lamina/choose/choice.hpp>
#include <lamina/device/memory.hpp>

namespace lamina::detail {

/// Builds the programs of `steps` side by side, into the device's cache. A program that fails is left out,
/// and fails again for whoever asks for it.
inline void build_in_parallel(Device& device, const std::vector<Step>& steps) {
  constexpr std::size_t most_threads = 8;  // Each may take a compiler's hundreds of megabytes.
  std::map<std::string_view, const Launch*> distinct;
  for (const Step& step : steps) {
    for (const Launch& launch : step.launches) distinct.emplace(launch.source.text, &launch);
  }
  std::vector<const Launch*> launches;
  launches.reserve(distinct.size());
  for (const auto& [text, launch] : distinct) launches.push_back(launch);

  std::atomic<std::size_t> next = 0;
  const auto build = [&] {
    for (std::size_t i = next++; i < launches.size(); i = next++)
      make_kernel(device, launches[i]->source, launches[i]->kernel);
  };
  const std::size_t threads =
      smaller(smaller(launches.size(), most_threads), std::thread::hardware_concurrency());
  if (threads < 2) return;
  // A future keeps its thread's exception, and waits for the thread when it is destroyed. One that gets no
  // thread does nothing.
  std::vector<std::future<void>> builders;
  builders.reserve(threads);
  while (builders.size() < threads)
    builders.push_back(std::async(std::launch::async | std::launch::deferred, build));
}

}  // namespace lamina::detail
