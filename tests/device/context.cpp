// What a Context is made of.
#include "helpers.hpp"

#include <optional>
#include <string>
#include <vector>

namespace lamina::test {
namespace {

TEST_CASE("a Context takes its device from its argument, or else from LAMINA_DEVICE") {
  const DeviceInfo device = shared_context().device();
  const std::vector<DeviceInfo> all = devices();
  const auto found =
      std::find_if(all.begin(), all.end(), [&](auto& each) { return each.name == device.name; });
  REQUIRE(found != all.end());
  const ScopedEnv wrong{"LAMINA_DEVICE", "abacus"};
  CHECK_ERROR(Context{}, DeviceError, "no OpenCL device matches \"abacus\"");
  CHECK_ERROR(Context{all.size()}, DeviceError, device.name);
  CHECK_ERROR(Context{-1}, DeviceError, "give an index, a kind or part of a name");
  CHECK(Context{found - all.begin()}.device().name == device.name);
  CHECK(Context{device.name}.device().name == device.name);
}

TEST_CASE("without a platform, the message says what to install") {
  const Watch watch{{.refusals = {{"clGetPlatformIDs", -1001}}}};
  CHECK(devices().empty());
  CHECK_ERROR(Context{}, DeviceError, "pocl-opencl-icd");
}

TEST_CASE("a device that cannot build or run kernels is not offered") {
  for (const cl_device_info key :
       {cl_device_info{CL_DEVICE_AVAILABLE}, cl_device_info{CL_DEVICE_COMPILER_AVAILABLE}}) {
    const Watch watch{Pretence{}.answer(key, cl_bool{CL_FALSE})};
    CHECK(devices().empty());
  }
}

TEST_CASE("a Context works on the application's queue") {
  const Context context = fresh_context();
  CHECK(context.queue()() == shared_context().queue()());
  CHECK(context.opencl_context()() == shared_context().opencl_context()());
  CHECK(context.device().name == shared_context().device().name);
  CHECK(run_answer(context) == 42);
  CHECK_ERROR(Context{cl::CommandQueue{}}, ArgumentError, "the command queue is empty");
}

TEST_CASE("an option or LAMINA_PORTABLE turns the vendor kernels off") {
  const auto is_portable = [](const char* setting, bool option) {
    const ScopedEnv variable{"LAMINA_PORTABLE", setting};
    return detail::device_of(fresh_context({.portable = option}))->portable;
  };
  CHECK(is_portable("1", false));
  CHECK(is_portable("0", true));
  CHECK(!is_portable("0", false));
  CHECK(!is_portable("", false));
  Network<float> net{fresh_context({.portable = true}), tiny_model(), {.rows = many_rows}};
  for (const PlanStep& step : net.plan(many_rows).steps) CHECK(!step.vendor);
}

TEST_CASE("a Network outlives its Context and its Model, and then frees everything", "[oclgrind]") {
  const std::size_t objects = live_objects();
  for (int round = 0; round < 2; ++round) {
    std::optional<Network<float>> net;
    net.emplace(Context{}, tiny_model());
    CHECK(is_right(*net, 1));
    Network<float> clone = net->clone();
    net.reset();
    CHECK(is_right(clone, 1));
    CHECK(live_objects() > objects);
  }
  CHECK(live_objects() == objects);
}

}  // namespace
}  // namespace lamina::test
