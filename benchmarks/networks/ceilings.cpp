// The most that the device can do from OpenCL, from which each case's floor follows.
#include <bit>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <lamina/strategies/nvidia/warp_groups.hpp>

#include "device_peers.hpp"

namespace lamina::bench {
namespace {

constexpr std::string_view memory_source = R"(
  kernel void add_parts(global const float4* x, global float4* y) {
    float4 sum = 0;
    #pragma unroll
    for (int part = 0; part < PARTS; ++part) sum += x[get_global_id(0) + part * get_global_size(0)];
    y[get_global_id(0)] = sum;
  })";

// STEP adds `a * b`, DEPTH times over, to each of four sums. The sums are independent, to hide its latency.
constexpr std::string_view arithmetic_source = R"(
  #define FMA(c) c = fma(as_float(a), as_float(b), c)
  #define MMA(kind, c) \
    asm volatile("mma.sync.aligned." kind " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%5,%5}, {%0,%1,%2,%3};" \
                 : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w) : "r"(a), "r"(b))
  typedef struct { float x, y, z, w; } Sums;
  kernel void repeat(global float* y, uint a, uint b) {
    Sums sums[8];
    #pragma unroll
    for (int i = 0; i < 8; ++i) sums[i].x = i, sums[i].y = i + 8, sums[i].z = i + 16, sums[i].w = i + 24;
    #pragma unroll 8
    for (int step = 0; step < REPEATS; ++step) {
      #pragma unroll
      for (int i = 0; i < 8; ++i) STEP(sums[i]);
    }
    float total = 0;
    #pragma unroll
    for (int i = 0; i < 8; ++i) total += sums[i].x + sums[i].y + sums[i].z + sums[i].w;
    y[get_global_id(0)] = total;
  })";

// Hopper's warp groups, on 64 rows × 64 columns, with every weight in local memory the same as the inputs.
constexpr std::string_view warp_group_source = R"(
  kernel __attribute__((reqd_work_group_size(256, 1, 1))) void repeat(global float* y, uint a, uint b) {
    local uint4 weights[128] __attribute__((aligned(128)));
    if (get_local_id(0) < 128) weights[get_local_id(0)] = b;
    publish_to_products();
    barrier(CLK_LOCAL_MEM_FENCE);
    float sums[32];
    UNROLLED(i, 32) sums[i] = i;
    pin_sums(sums, 4);
    begin_products();
    #pragma unroll 8
    for (int step = 0; step < REPEATS; ++step) wgmma(4, sums, a, weights_descriptor(weights), true);
    end_products();
    AWAIT_PRODUCTS(0);
    pin_sums(sums, 4);
    float total = 0;
    UNROLLED(i, 32) total += sums[i];
    y[get_global_id(0)] = total;
  })";

std::size_t group_size() { return detail::smaller(256, context().device().largest_group); }

void time_kernel(Case& running, const detail::Kernel& kernel, std::size_t items, const Array<float>& y,
                 double expected) {
  const auto launch = [&] { queue().launch(kernel, {items / group_size(), group_size()}); };
  launch();
  running.check(std::abs(y.slice_rows(y.rows() - 1, 1).to_vector().front() / expected - 1), 1e-6);
  running.time_queued(launch);
}

/// Reads `parts` values for each that it writes.
void time_memory(Case& running, std::size_t parts) {
  const std::size_t most = std::bit_floor(detail::smaller(context().device().largest_buffer, 1U << 30U));
  Array<float> x{context(), Shape{most / sizeof(float), 1}};
  const Array<float> y{context(), Shape{x.size() / parts, 1}};
  x = 0.3F;
  const detail::Kernel kernel = make_kernel({detail::cat(detail::define("PARTS", parts), memory_source)},
                                            "add_parts", x.buffer(), y.buffer());
  time_kernel(running, kernel, y.size() / 4, y, 0.3 * static_cast<double>(parts));
  running.report_rate("gb_per_s", static_cast<double>((x.size() + y.size()) * sizeof(float)) / 1e9);
}

/// `source` has the kernel `repeat`, and `sixteenth` is the bits of 1/16 as it takes its operands.
void time_arithmetic(Case& running, const detail::ProgramSource& source, std::size_t depth,
                     cl_uint sixteenth) {
  constexpr std::size_t steps = 2048;
  constexpr std::size_t sums = 32;
  const Array<float> y{context(), Shape{context().device().compute_units * 8 * group_size(), 1}};
  const auto products = static_cast<double>(steps * sums * depth);
  time_kernel(running,
              make_kernel({detail::define("REPEATS", steps) + source.text, {}, source.patch}, "repeat",
                          y.buffer(), sixteenth, sixteenth),
              y.size(), y, products / 256 + sums * (sums - 1) / 2.0);
  running.report_rate("tflop_per_s", 2 * products * static_cast<double>(y.size()) / 1e12);
}

detail::ProgramSource repeating(std::string_view step) {
  return {detail::cat(detail::define("STEP(c)", step), arithmetic_source)};
}

detail::ProgramSource repeating_in_warp_groups(bool half) {
  const detail::Schedule no_stages;
  const detail::Problem problem{no_stages,
                                detail::device_of(context())->facts,
                                {half ? ElementType::float16 : ElementType::float32, !half},
                                1};
  detail::LaunchWriter writer = detail::tensor_cores::writer_for(problem, /*warp_groups=*/true);
  detail::warp_groups::write(writer, problem, {4});
  return writer.build({}, detail::cat(detail::include("nvidia/warp_group.cl"), warp_group_source), {}).source;
}

void time_tensor_cores(Case& running, bool half) {
  const detail::MatrixUnit unit = detail::device_of(context())->facts.capabilities.matrix_unit;
  if (unit < detail::MatrixUnit::nvidia_mma) throw Skipped("it needs NVIDIA's tensor cores");
  const std::string_view step = half ? R"(MMA("m16n8k16.row.col.f32.f16.f16.f32", c))"
                                     : R"(MMA("m16n8k8.row.col.f32.tf32.tf32.f32", c))";
  time_arithmetic(running,
                  unit == detail::MatrixUnit::nvidia_wgmma ? repeating_in_warp_groups(half) : repeating(step),
                  half ? 16 : 8, half ? 0x2c002c00 : 0x3d800000);
}

void time_launch(Case& running) {
  const Array<float> y{context(), Shape{1, 1}};
  const detail::Kernel kernel = make_kernel(
      {"kernel void one(global float* y) { if (get_global_id(0) == 0) *y = 1; }"}, "one", y.buffer());
  time_kernel(running, kernel, group_size(), y, 1);
}

const Cases ceiling_cases{[] {
  add_case("ceiling/launch", time_launch);
  add_case("ceiling/copy", [](Case& running) { time_memory(running, 1); });
  add_case("ceiling/read", [](Case& running) { time_memory(running, 16); });
  add_case("ceiling/float", [](Case& running) {
    require_gpu();
    time_arithmetic(running, repeating("FMA(c.x), FMA(c.y), FMA(c.z), FMA(c.w)"), 1, 0x3d800000);
  });
  add_case("ceiling/tf32", [](Case& running) { time_tensor_cores(running, /*half=*/false); });
  add_case("ceiling/half", [](Case& running) { time_tensor_cores(running, /*half=*/true); });
}};

}  // namespace
}  // namespace lamina::bench
