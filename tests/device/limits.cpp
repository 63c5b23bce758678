// Devices that offer less than the one at hand.
#include "helpers.hpp"

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lamina::test {
namespace {

/// Checks a network under a limit for each kernel, and returns why kernels were passed over.
std::string notes_with_kernel_limit(const Context& context, std::size_t limit, std::size_t rows) {
  INFO("work-groups of at most " << limit << ", " << rows << " rows");
  const Model model = random_chain({200, 3}, Activation::tanh);
  const Watch watch{Pretence{.largest_group = limit}.answer(CL_KERNEL_WORK_GROUP_SIZE, limit)};
  Network<float> net{context, model, {.rows = rows}};
  CHECK(error_on_random_rows(net, model, rows) <= tolerance<float>);
  return detail::join(net.plan(rows).notes);
}

TEST_CASE("a GPU whose kernels allow smaller work-groups than it does still gives the right result") {
  const Context gpu = [] {
    // Little local memory leaves fewer tile shapes to be built and passed over.
    const Watch watch{Pretence{}
                          .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                          .answer(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{4096})};
    return fresh_context({.portable = true, .cache_dir = ""});
  }();
  notes_with_kernel_limit(gpu, 288, 1);
  CHECK(!notes_with_kernel_limit(gpu, 64, 1).empty());
  const bool learns_at_launch = detail::device_of(gpu)->facts.capabilities.understates_groups;
  CHECK_THAT(
      notes_with_kernel_limit(gpu, 1, 1),
      Catch::Matchers::ContainsSubstring(learns_at_launch ? "needs more" : "needs a larger work-group"));
  // Vendor kernels find the limit by failing their self-check.
  if (is_real_gpu()) notes_with_kernel_limit(fresh_context({.cache_dir = ""}), 64, 1000);
}

TEST_CASE("a kernel that builds and is then refused at its launch gives way to another") {
  const Watch watch{Pretence{.largest_group = 64}
                        .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                        .answer(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{4096})};
  const Model model = random_chain({200, 3}, Activation::tanh);
  Network<float> net{fresh_context({.portable = true, .cache_dir = ""}), model};
  CHECK_THAT(detail::join(net.plan(1).notes),
             Catch::Matchers::ContainsSubstring("more of the device's resources"));
  net.update(model);
  CHECK(net.tune(1, 0).tried == 1);
  CHECK(net.memory().weights < 2 * model.parameter_count() * sizeof(float));
  CHECK(error_on_random_rows(net, model, 1) <= tolerance<float>);
}

TEST_CASE("a kernel that is refused only when it is created, as by Apple's driver, gives way to another") {
  const Context context = fresh_context({.portable = true, .cache_dir = ""});
  const Watch watch{{.compiler = [builds = 0](std::string&) mutable {
    driver().pretence.refusals.clear();
    if (++builds == 1) driver().pretence.refusals = {{"clCreateKernel", CL_INVALID_KERNEL}};
  }}};
  detail::device_of(context)->facts.capabilities.parallel_builds = false;
  Network<float> net{context, random_chain({4, 1}, Activation::tanh), {.rows = 100}};
  CHECK_THAT(detail::join(net.plan(100).notes), Catch::Matchers::ContainsSubstring("OpenCL status -48"));
  CHECK(error_on_random_rows(net, random_chain({4, 1}, Activation::tanh), 100) <= tolerance<float>);
}

TEST_CASE("under a watchdog, a batch that would take long goes in several launches") {
  const Context context = fresh_context({.portable = true, .cache_dir = ""});
  detail::DeviceProfile& device = detail::device_of(context)->facts;
  device.rates.float_products = 1e-2;
  const auto launches = [&](bool has_watchdog) {
    device.capabilities.has_watchdog = has_watchdog;
    Network<float> net{context, tiny_model(), {.rows = 500, .strategy = "panels:6/96"}};
    const Watch watch;
    CHECK(is_right(net, 500));
    return watch.calls("clEnqueueNDRangeKernel");
  };
  CHECK(launches(false) == 2);
  CHECK(launches(true) > 4);
}

TEST_CASE(
    "the caller's memory is wrapped only where the driver would use it in place, and anew on each call") {
  const Context context = fresh_context({.portable = true, .cache_dir = ""});
  detail::DeviceProfile& device = detail::device_of(context)->facts;
  device.shares_host_memory = true;
  device.capabilities = {.wrap_alignment = 64, .wrap_size_step = 64};
  constexpr std::size_t rows = 1U << 16U;
  struct alignas(64) Memory {
    std::array<float, 4 * rows + 16> x;
    std::array<float, rows + 16> y;
  };
  const auto memory = std::make_unique<Memory>();
  Network<float> net{context, tiny_model(), {.rows = rows, .strategy = "panels:6/96"}};
  const auto wraps = [&](std::size_t offset, std::size_t count) {
    const std::span x = std::span(memory->x).subspan(offset, 4 * count);
    const std::span y = std::span(memory->y).first(count);
    net.run(x, y);
    x.back() += 1;
    const Watch watch;
    net.run(x, y);
    CHECK(relative_error(y.last(1), reference(tiny_model(), x.last(4))) <= tolerance<float>);
    return watch.calls("clCreateBuffer") == 2;
  };
  CHECK(wraps(0, rows));
  CHECK(!wraps(4, rows));
  CHECK(!wraps(0, rows - 4));
}

TEST_CASE("a shortage of resources that passes leaves nothing behind") {
  // Work-groups of one leave few kernels to try.
  const Watch small{Pretence{}.answer(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{1})};
  Network<float> net{fresh_context({.cache_dir = ""}), random_chain({4, 1}, Activation::tanh)};
  {
    const Watch shortage{{.refusals = {{"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES}}}};
    CHECK_ERROR(net.plan(3), DeviceError, "ran out of resources");
  }
  CHECK(net.clone().plan(3).notes.empty());
  CHECK(net.plan(3).notes.empty());
}

TEST_CASE("a driver that lists sub-groups and cannot build them keeps its kernels") {
  const Watch watch{Pretence{}.answer(CL_DEVICE_EXTENSIONS, "cl_intel_subgroups")};
  const Model model = random_chain({200, 3}, Activation::tanh);
  Network<float> net{fresh_context({.cache_dir = ""}), model, {.strategy = "gemv:1x8/8"}};
  CHECK(uses(net.plan(1), "gemv:1x8/8"));
  CHECK(error_on_random_rows(net, model, 1) <= tolerance<float>);
  CHECK_THAT(detail::join(net.offered_kernels(1)), Catch::Matchers::ContainsSubstring("sub_groups"));
  Network<float> portable{fresh_context({.portable = true, .cache_dir = ""}), tiny_model()};
  CHECK_THAT(detail::join(portable.offered_kernels(1)), !Catch::Matchers::ContainsSubstring("sub_groups"));
}

TEST_CASE("layers are not fused beyond what a kernel's parameters allow") {
  const Watch watch{Pretence{}.answer(CL_DEVICE_MAX_PARAMETER_SIZE, std::size_t{256})};
  Model model{4};
  std::vector<Value> sides;
  for (int side = 0; side < 14; ++side) sides.push_back(model.input(detail::cat("side", side), 4));
  Value value = sides.front();
  for (const Value side : sides)
    value = model.apply(Function::add, {random_dense(model, value, 4, Activation::relu, 1), side});
  model.output("output", value);
  const PlanReport plan =
      Network<float>{fresh_context(), model, {.rows = 2, .strategy = "fused_tile"}}.plan(2);
  CHECK(plan.launches() > 1);
  CHECK_THAT(detail::join(plan.notes), Catch::Matchers::ContainsSubstring("needs more parameters"));
}

TEST_CASE("the limit of the first dimension counts, and so does local memory") {
  const Watch watch{Pretence{.largest_group = 1}
                        .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                        .answer(CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array<std::size_t, 3>{1, 1, 1})
                        .answer(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{1024})};
  const Context context = fresh_context();
  CHECK(context.device().largest_group == 1);
  Network<float> net{context, tiny_model()};
  CHECK(is_right(net, 1));
}

TEST_CASE("a device that cannot run the kernels is refused, with what it lacks") {
  shared_context();
  {
    const Watch watch{Pretence{}.answer(CL_DEVICE_VERSION, "OpenCL 1.1 Mesa")};
    CHECK_ERROR(fresh_context(), DeviceError, "(OpenCL 1.1 Mesa) lacks OpenCL 1.2");
  }
  const Watch watch{
      Pretence{}.answer(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE").answer(CL_DEVICE_EXTENSIONS, "")};
  CHECK_ERROR(fresh_context(), DeviceError, "lacks 64-bit integers");
}

TEST_CASE("double is refused by name on a device without it") {
  const Watch watch{Pretence{}.answer(CL_DEVICE_EXTENSIONS, "cl_khr_fp64_not cl_khr_icd")};
  const Context context = fresh_context();
  CHECK(!context.device().has_double);
  CHECK_ERROR((Network<double>{context, tiny_model()}), DeviceError,
              context.device().name + "\" has no double precision (cl_khr_fp64); use float");
  // The host converts double data.
  const std::vector<double> x{0.1, 0.2, 0.3, 0.4};
  CHECK(relative_error(Network<float>{context, tiny_model()}.run(x), reference(tiny_model(), x)) <=
        tolerance<float>);
}

TEST_CASE("weights that do not fit are refused, with the sizes") {
  const Model model = random_chain({64, 64, 64, 64}, Activation::tanh);
  const auto load_with = [&](cl_device_info key, cl_ulong bytes) {
    const Watch watch{Pretence{}.answer(key, bytes)};
    return Network<float>{fresh_context({.portable = true}), model}.memory();
  };
  CHECK_ERROR(load_with(CL_DEVICE_GLOBAL_MEM_SIZE, 40'000), MemoryError, "has 40000; use half precision");
  CHECK_ERROR(load_with(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 10'000), MemoryError,
              "allows 10000; use smaller layers");
}

TEST_CASE("a driver that runs out of memory late gives a MemoryError at loading") {
  shared_context();
  const Watch watch{{.refusals = {{"clEnqueueNDRangeKernel", CL_MEM_OBJECT_ALLOCATION_FAILURE}}}};
  CHECK_ERROR((Network<float>{shared_context(), tiny_model()}), MemoryError, "the device is out of memory");
}

TEST_CASE("a batch larger than the device's memory just works") {
  constexpr cl_ulong memory = 1U << 20U;
  for (const cl_bool shares : {cl_bool{CL_FALSE}, cl_bool{CL_TRUE}}) {
    INFO("shared memory: " << shares);
    const Watch watch{Pretence{}
                          .answer(CL_DEVICE_GLOBAL_MEM_SIZE, memory)
                          .answer(CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory / 4)
                          .answer(CL_DEVICE_HOST_UNIFIED_MEMORY, shares)};
    Network<float> net{fresh_context(), tiny_model()};
    CHECK(is_right(net, many_rows));
    CHECK(net.memory().workspace <= memory / 4);
  }
}

}  // namespace
}  // namespace lamina::test
