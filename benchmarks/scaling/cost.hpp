// What a piece of work costs in CPU time and in memory, and cases that compare two sizes of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <fstream>
#include <functional>
#include <limits>
#include <string>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "support/case.hpp"

namespace lamina::bench {

/// Gives freed memory back to the system, or else the next work would find it warm and already counted.
inline void release_free_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 1 << 17);
  malloc_trim(0);
#endif
}

/// A figure of /proc/self/status, in bytes; 0 where there is no such file.
inline double memory_figure(const std::string& name) {
  std::ifstream status{"/proc/self/status"};
  double kibibytes = 0;
  for (std::string word; status >> word && word != name;) {
  }
  return status >> kibibytes ? 1024 * kibibytes : 0;
}

/// The most memory that the process held during `work`, beyond what it held before.
inline double peak_bytes(const std::function<void()>& work) {
  release_free_memory();
  std::ofstream{"/proc/self/clear_refs"} << '5';  // resets the peak
  const double before = memory_figure("VmRSS:");
  work();
  return memory_figure("VmHWM:") - before;
}

/// Returns the result of a first run of `work`, which builds any kernels. Then reports the peak memory of one
/// more, and the least CPU time of five, which other processes hardly blur.
template <class Work>
auto measure(Case& running, const Work& work) {
  auto result = work();
  if (Case::spell() == 0) return result;
  running.report("peak_mb", peak_bytes(work) / 1e6);
  std::clock_t least = std::numeric_limits<std::clock_t>::max();
  for (int run = 0; run < 5; ++run) {
    release_free_memory();
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, std::clock() - start);
  }
  running.set_seconds(static_cast<double>(least) / CLOCKS_PER_SEC);
  return result;
}

/// Registers "scaling/`name`/SIZE/lamina" for `size` and for ten times that.
inline void add_sizes(const std::string& name, std::size_t size,
                      const std::function<void(Case&, std::size_t)>& body) {
  for (const std::size_t each : {size, 10 * size}) {
    add_case(detail::cat("scaling/", name, '/', each, "/lamina"), [=](Case& running) {
      running.runs_on("host CPU");
      body(running, each);
    });
  }
}

}  // namespace lamina::bench
