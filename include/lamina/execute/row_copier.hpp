#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include <lamina/device/memory.hpp>
#include <lamina/emit/functions.hpp>

namespace lamina::detail {

/// Copies rows on the device between views that differ in type or stride. It converts as `convert_element`
/// does.
class RowCopier {
 public:
  /// The views have the same shape, of at least one row and under 2³¹ elements.
  void enqueue(Device& device, const DeviceView& from, const DeviceView& to, cl::Event* done = nullptr) {
    const auto key = std::pair{from.type, to.type};
    if (!kernels_.contains(key)) kernels_.emplace(key, build(device, from.type, to.type));
    auto& [kernel, group_size] = kernels_.at(key);
    const std::size_t elements = from.rows * from.width;
    kernel.set(0, static_cast<cl_uint>(elements));
    kernel.set(1, static_cast<cl_uint>(from.width));
    cl_uint index = 2;
    for (const DeviceView* view : {&from, &to}) {
      kernel.set(index++, view->buffer);
      kernel.set(index++, cl_ulong{view->offset});
      kernel.set(index++, cl_ulong{view->stride});
    }
    device.queue.launch(kernel, {divide_up(elements, group_size * item_elements(device)), group_size},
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

  static std::pair<Kernel, std::size_t> build(Device& device, ElementType from, ElementType to) {
    device.require_type(from);
    device.require_type(to);
    const std::string text =
        cat(define("FROM", opencl_name(from)), define("TO", opencl_name(to)),
            define("ITEM_ELEMENTS", item_elements(device)),
            define("LOAD_ELEMENT(from)", from == ElementType::float16 ? "vload_half(0, from)" : "(*(from))"),
            define("STORE_ELEMENT(to, value)", store_expression(from, to)), include("portable/copy_rows.cl"));
    Kernel kernel{device.programs.get({assemble(text)}), "copy_rows"};
    const std::size_t limit = smaller(kernel.largest_group(device.facts.id), device.facts.largest_group);
    return {std::move(kernel), smaller(limit, device.facts.is_cpu() ? 1 : 256)};
  }

  std::map<std::pair<ElementType, ElementType>, std::pair<Kernel, std::size_t>> kernels_;
};

}  // namespace lamina::detail
