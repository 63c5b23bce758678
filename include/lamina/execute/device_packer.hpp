// The device's packer: the host's side of kernels/portable/pack.cl.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <lamina/device/memory.hpp>
#include <lamina/emit/assemble.hpp>
#include <lamina/emit/text.hpp>
#include <lamina/parameters/sources.hpp>

namespace lamina::detail {

/// Packs parameters that lie in a device buffer, as `pack` does those of the host.
class DevicePacker {
 public:
  /// `contents` says what `source` holds: floats or doubles, in PanelOrder. The Device must outlive it.
  DevicePacker(Device& device, DeviceBuffer source, const ParameterBuffer& contents)
      : device_(&device), source_(std::move(source)) {
    for (const PlacedParameter& each : contents) places_[each.id] = each;
  }

  /// Enqueues the packing of those of `contents` that the source has, and leaves the rest of `to` alone.
  void enqueue(const ParameterBuffer& contents, const cl::Buffer& to) {
    for (const PlacedParameter& each : contents) {
      if (const auto from = places_.find(each.id); from != places_.end()) enqueue(from->second, each, to);
    }
  }

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const cl::Buffer& source() const { return source_; }
  /// Of its tables.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void enqueue(const PlacedParameter& from, const PlacedParameter& to, const cl::Buffer& buffer) {
    const std::size_t from_size = size_of(from.layout.type);
    if (from.layout.type == to.layout.type && is_list(from.layout) && is_list(to.layout)) {
      return device_->queue.copy(source_, from.first_byte, buffer, to.first_byte,
                                 to.layout.columns * to.layout.depth * from_size);
    }
    const auto* fragments = std::get_if<FragmentOrder>(&to.layout.order);
    const bool is_tf32 = fragments != nullptr && fragments->tf32 && to.layout.type == ElementType::float32;
    const std::size_t count = to.layout.elements();
    auto& [kernel, group] = kernel_for(from.layout.type, to.layout.type);
    kernel.set_from(0, static_cast<cl_uint>(count), is_tf32 ? tf32_factor(*fragments) : 0.0F,
                    table_for(from.layout, to.layout), source(), cl_ulong{from.first_byte / from_size},
                    buffer, cl_ulong{to.first_byte / size_of(to.layout.type)});
    device_->queue.launch(kernel, {divide_up(count, group * item_elements()), group});
  }

  [[nodiscard]] std::size_t item_elements() const { return device_->facts.is_cpu() ? 8192 : 1; }

  /// With the size of its work-groups.
  std::pair<Kernel, std::size_t>& kernel_for(ElementType from, ElementType to) {
    if (const auto known = kernels_.find(to); known != kernels_.end()) return known->second;
    const std::string text = define("FROM", opencl_name(from)) + define("STORAGE_BITS", 8 * size_of(to)) +
                             define("ITEM_ELEMENTS", item_elements()) + include("portable/pack.cl");
    Kernel kernel = make_kernel(*device_, {assemble(text)}, "pack_weights");
    const DeviceFacts& facts = device_->facts;
    const std::size_t allowed = smaller(kernel.largest_group(facts.id), facts.largest_group);
    return kernels_[to] = {std::move(kernel), std::bit_floor(smaller(allowed, facts.is_cpu() ? 1 : 256))};
  }

  const cl::Buffer& table_for(const WeightLayout& from, const WeightLayout& to) {
    DeviceBuffer& table = tables_[{from, to}];
    if (table() == nullptr) {
      const std::vector<std::uint32_t> sources = sources_of(to, from);
      table = make_constant_buffer(*device_, std::as_bytes(std::span{sources}));
      bytes_ += std::span{sources}.size_bytes();
    }
    return table;
  }

  Device* device_;
  DeviceBuffer source_;
  std::map<ParameterId, PlacedParameter> places_;
  std::map<ElementType, std::pair<Kernel, std::size_t>> kernels_;
  std::map<std::pair<WeightLayout, WeightLayout>, DeviceBuffer> tables_;
  std::size_t bytes_ = 0;
};

}  // namespace lamina::detail
