#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include <lamina/emit/functions.hpp>
#include <lamina/execute/bound_launch.hpp>

namespace lamina::detail {

/// Copies rows on the device between views that differ in type or stride. It converts as `convert_element`
/// does.
class RowCopier {
 public:
  /// The views have the same shape, of at least one row and under 2³¹ elements.
  void enqueue(Device& device, const DeviceView& from, const DeviceView& to, cl::Event* done = nullptr) {
    const auto key = std::pair{from.type, to.type};
    if (!kernels_.contains(key)) kernels_.emplace(key, build(device, from.type, to.type));
    auto& [launch, group_size] = kernels_.at(key);
    const std::size_t elements = from.rows * from.width;
    launch.supply("elements")
        .set(static_cast<cl_uint>(elements), static_cast<cl_uint>(from.width))
        .set(from.buffer, cl_ulong{from.offset}, cl_ulong{from.stride})
        .set(to.buffer, cl_ulong{to.offset}, cl_ulong{to.stride});
    launch.enqueue_grid(device.queue, {divide_up(elements, group_size * item_elements(device)), group_size},
                        {.done = done});
  }

 private:
  static std::size_t item_elements(const Device& device) { return device.facts.is_cpu() ? 16384 : 2; }

  static std::string store_expression(ElementType from, ElementType to) {
    if (to == ElementType::float16) return "vstore_half((float)(value), 0, to)";
    if (to == ElementType::boolean) return "(*(to) = (value) != 0)";
    if (is_real(from) && !is_real(to))
      return cat("(*(to) = isnan(value) ? 0 : convert_", opencl_name(to), "_sat(value))");
    return "(*(to) = (value))";
  }

  static std::pair<BoundLaunch, std::size_t> build(Device& device, ElementType from, ElementType to) {
    device.require_type(from);
    device.require_type(to);
    const std::string text =
        cat(define("FROM", opencl_name(from)), define("TO", opencl_name(to)),
            define("ITEM_ELEMENTS", item_elements(device)),
            define("LOAD_ELEMENT(from)", from == ElementType::float16 ? "vload_half(0, from)" : "(*(from))"),
            define("STORE_ELEMENT(to, value)", store_expression(from, to)), include("portable/copy_rows.cl"));
    const Geometry geometry{.group_size = device.facts.is_cpu() ? 1U : 256U};
    BoundLaunch launch{device, {{assemble(text)}, "copy_rows", {supplied_argument("elements")}, geometry}};
    const std::size_t group_size = launch.largest_group();
    return {std::move(launch), group_size};
  }

  std::map<std::pair<ElementType, ElementType>, std::pair<BoundLaunch, std::size_t>> kernels_;
};

}  // namespace lamina::detail
