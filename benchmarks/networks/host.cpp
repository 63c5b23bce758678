// Batches from host memory to host memory, beside the time that it takes just to move their bytes.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "device_peers.hpp"
#include "timed_network.hpp"

namespace lamina::bench {
namespace {

constexpr std::size_t narrow_rows = 1'048'576;

void time_memcpy(Case& running) {
  const std::vector<float> from = noise(narrow_rows * (narrow.widths.front() + narrow.widths.back()), 7);
  std::vector<float> to(from.size());
  const auto call = [&] {
    std::memcpy(to.data(), from.data(), from.size() * sizeof(float));
    benchmark::DoNotOptimize(to.data());
  };
  call();
  running.runs_on("host CPU");
  running.check(to == from ? 0 : 1, 0);
  running.time_calls(call);
}

/// Uploads as many bytes as the inputs have, then downloads as many as the outputs have.
void time_pinned_copies(Case& running) {
  const std::vector<float> values = noise(narrow_rows * narrow.widths.front(), 7);
  const std::span bytes = std::as_bytes(std::span(values));
  detail::Device& device = *detail::device_of(context());
  const auto pinned = [&](std::size_t size) {
    return detail::MappedBuffer{
        device.queue, detail::make_buffer(device, size, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR), size};
  };
  const detail::MappedBuffer up = pinned(bytes.size());
  const detail::MappedBuffer down = pinned(narrow_rows * narrow.widths.back() * sizeof(float));
  const cl::Buffer on_device = detail::make_buffer(device, bytes.size());
  std::copy(bytes.begin(), bytes.end(), up.memory().begin());
  const auto call = [&] {
    queue().write(on_device, 0, up.memory().size(), up.memory().data(), detail::Wait::no);
    queue().read(on_device, 0, down.memory().size(), down.memory().data(), detail::Wait::yes);
  };
  call();
  running.check(std::memcmp(down.memory().data(), bytes.data(), down.memory().size()) == 0 ? 0 : 1, 0);
  running.time_calls(call);
}

void time_cpu_device(Case& running) {
  if (context().device().kind != DeviceKind::cpu) throw Skipped("set LAMINA_DEVICE=cpu");
  running.report("cores", static_cast<double>(context().device().compute_units));
  time_network_host_to_host(running, workload(square), 1024);
}

const Cases host_cases{[] {
  add_case("host/narrow/lamina",
           [](Case& running) { time_network_host_to_host(running, workload(narrow), narrow_rows); });
  add_case("host/narrow/pinned_copies", time_pinned_copies);
  add_case("host/narrow/memcpy", time_memcpy);
  add_case("cpu/square_1024/lamina", time_cpu_device);
}};

}  // namespace
}  // namespace lamina::bench
