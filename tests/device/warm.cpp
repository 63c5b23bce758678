// What a Network does not do once it is warm.
#include "helpers.hpp"

#include <unistd.h>

#include <fstream>
#include <vector>

namespace lamina::test {
namespace {

/// Calls `run` twice to warm up, then checks a third call.
template <class Run>
void check_creates_nothing(const Run& run, bool sets_arguments = false) {
  run();
  run();
  const Watch watch;
  const std::size_t before = allocations;
  run();
  const std::size_t after = allocations;
  CHECK(after == before);
  CHECK(watch.calls("clCreate") == 0);
  CHECK(watch.calls("clBuild") == 0);
  CHECK(watch.calls("clEnqueueNDRangeKernel") > 0);
  if (!sets_arguments) CHECK(watch.calls("clSetKernelArg") == 0);
}

/// 0 where the system does not say.
std::size_t resident_bytes() {
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

TEST_CASE("the count of allocations sees them") {
  const std::size_t before = allocations;
  const Model model = tiny_model();
  const std::size_t after = allocations;
  CHECK(after > before);
}

TEST_CASE("a warm run creates no buffer, sets no argument and allocates nothing") {
  Network<float> net{shared_context(), tiny_model()};
  for (const std::size_t rows : {1U, 3U}) {
    INFO(rows << " rows");
    // On a GPU, a single row travels as an argument, and the results of a few take turns between two offsets.
    const bool is_argument = is_real_gpu();
    std::vector<float> x(rows * 4, 0.5F);
    std::vector<float> y(rows);
    std::vector<double> wide_x(rows * 4, 0.5);
    std::vector<double> wide_y(rows);
    check_creates_nothing([&] { net.run(x, y); }, is_argument);
    check_creates_nothing([&] { net.run({{"input", wide_x}}, {{"output", wide_y}}); }, is_argument);
    check_creates_nothing([&] { net.run(x, std::span(x).first(rows)); }, is_argument);
  }
}

TEST_CASE("a warm run of a large batch or of arrays creates and allocates nothing") {
  Network<float> net{shared_context(), tiny_model(), {.rows = many_rows}};
  const std::vector<float> x(many_rows * 4, 0.5F);
  std::vector<float> y(many_rows);
  std::vector<double> wide_y(many_rows);
  const Array<float> from{shared_context(), x, 4};
  Array<float> to{shared_context(), Shape{many_rows, 1}};
  // A driver that might copy the caller's memory wraps it anew for each call.
  const detail::DeviceFacts& device = detail::device_of(shared_context())->facts;
  if (device.capabilities.wraps_without_copy || !device.shares_host_memory) {
    check_creates_nothing([&] { net.run(x, y); }, true);
  }
  check_creates_nothing([&] { net.run(x, wide_y); }, true);
  check_creates_nothing([&] { net.submit(from, to); }, true);
  shared_context().finish();
}

TEST_CASE("update and clone build nothing") {
  Network<float> net{shared_context(), tiny_model(1)};
  CHECK(is_right(net, 3));
  const Watch watch;
  net.update(tiny_model(2));
  Network<float> clone = net.clone();
  CHECK(clone.memory().weights == net.memory().weights);
  CHECK(is_right(net, 1, 2));
  CHECK(is_right(clone, 3, 2));
  CHECK(watch.calls("clBuildProgram") == 0);
}

TEST_CASE("an update of the weights alone uploads them, and keeps the kernels") {
  Network<float> net{shared_context(), tiny_model(1)};
  CHECK(is_right(net, 3));
  const Model next = tiny_model(2);
  const Watch watch;
  net.update(next);
  CHECK(watch.calls("clCreate") == watch.calls("clCreateBuffer"));
  CHECK(watch.calls("clEnqueue") == 0);
  for (const std::size_t rows : {1U, 3U}) CHECK(is_right(net, rows, 2));
}

TEST_CASE("no rows make no OpenCL call") {
  Network<float> net{shared_context(), tiny_model()};
  const Watch watch;
  CHECK(net.run(std::vector<float>{}).empty());
  CHECK(watch.calls("cl") == 0);
}

TEST_CASE("memory and live objects stay flat over 100,000 calls") {
  Network<float> net{shared_context(), tiny_model()};
  const std::vector<float> x = random_values(4, 1);
  std::vector<float> y(1);
  for (int call = 0; call < 1000; ++call) net.run(x, y);
  const std::size_t objects = live_objects();
  const std::size_t bytes = resident_bytes();
  for (int call = 0; call < 100'000; ++call) net.run(x, y);
  CHECK(live_objects() == objects);
  CHECK(resident_bytes() <= bytes + (2U << 20U));
  CHECK(relative_error(y, reference(tiny_model(), x)) <= tolerance<float>);
}

}  // namespace
}  // namespace lamina::test
