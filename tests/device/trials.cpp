// What lamina finds out for itself on a GPU that it has never seen.
#include "helpers.hpp"

#include <cmath>
#include <string>

#include <lamina/plan/calibration.hpp>

namespace lamina::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("a vendor kernel that is built wrongly costs that shape alone") {
  const ScopedEnv vendor_kernels{"LAMINA_PORTABLE", std::nullopt};
  const Watch watch{{.compiler = [](std::string& source) {
    const std::string right = "results.each[e] += ";
    if (detail::contains(source, right) && detail::contains(source, "#define GROUP 64\n"))
      source.replace(source.find(right), right.size(), "results.each[e] -= ");
  }}};
  const Model model = random_chain({16, 128, 16}, Activation::relu);
  Network<half> net{emulating_context({.cache_dir = ""}), model, {.rows = 128, .strategy = "mma_tiles"}};
  const PlanReport plan = net.plan(128);
  CHECK(detail::join(plan.notes) == "mma_tiles:64x64/64 disagreed with the portable kernels");
  for (const PlanStep& step : plan.steps) CHECK(step.vendor);
  CHECK(error_on_random_rows(net, model, 128) <= tolerance<half>);
}

TEST_CASE("a vendor kernel that is slower gives way, and is not timed again") {
  const ScopedEnv vendor_kernels{"LAMINA_PORTABLE", std::nullopt};
  const Context context = emulating_context({.cache_dir = ""});
  detail::DeviceProfile& device = detail::device_of(context)->facts;
  device.has_tried_estimates = false;
  device.largest_group = 64;  // That leaves one shape.
  // The estimates take the emulation for a matrix unit, and it is many times slower than none.
  // A GPU needs enough work for that to show while other processes use it.
  const std::size_t width = is_real_gpu() ? 4096 : 256;
  const Model model = random_chain({width, width}, Activation::relu);
  const auto launches_to_plan = [&] {
    const Watch watch;
    const PlanReport plan = Network<half>{context, model, {.rows = width / 2}}.plan(width / 2);
    CHECK(!plan.steps.front().vendor);
    CHECK_THAT(detail::join(plan.notes), ContainsSubstring("was slower than the portable kernels"));
    return watch.calls("clEnqueueNDRangeKernel");
  };
  CHECK(launches_to_plan() > 10);
  CHECK(launches_to_plan() == 2);
}

TEST_CASE("a new GPU's rates are measured once, rounded, and kept") {
  shared_context();
  const Watch watch{Pretence{}
                        .answer(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU})
                        .answer(CL_DEVICE_EXTENSIONS, "")
                        .answer(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{1} << 27U)
                        .answer(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint{1'000'000})};
  const auto rates_with = [](const std::filesystem::path& cache) {
    return detail::device_of(fresh_context({.cache_dir = cache}))->facts.rates;
  };
  const detail::Rates family = rates_with("");
  CHECK(watch.calls("clEnqueue") == 0);

  // No device has the clock that this one claims.
  const TempDir cache;
  const detail::Rates measured = rates_with(cache.path());
  CHECK(measured.float_products < family.float_products);
  CHECK(measured.memory_bytes < family.memory_bytes);
  const double steps = 2 * std::log2(measured.float_products / family.float_products);
  CHECK(std::abs(steps - std::round(steps)) < 1e-9);

  const std::size_t commands = watch.calls("clEnqueue");
  CHECK(rates_with(cache.path()).float_products == measured.float_products);
  CHECK(watch.calls("clEnqueue") == commands);
}

TEST_CASE("a rate within noise of the family's stays as it is", "[host]") {
  CHECK(detail::half_octaves(115, 100) == 0);
  CHECK(detail::half_octaves(86, 100) == 0);
  CHECK(detail::half_octaves(47, 100) == -2);
}

}  // namespace
}  // namespace lamina::test
