// The device's packer: the host's side of kernels/portable/pack.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <lamina/device/memory.hpp>
#include <lamina/emit/assemble.hpp>
#include <lamina/parameters/sources.hpp>

namespace lamina::detail {

/// How a DevicePacker fills one buffer.
struct PackTable {
  DeviceBuffer buffer;
  std::size_t bytes = 0;
  /// None if the packer has nothing that the buffer holds.
  std::size_t tasks = 0;
};

/// Packs parameters that lie in a device buffer, as `pack` does those of the host.
class DevicePacker {
 public:
  struct Target {
    const PackTable* table;
    cl_mem buffer;
  };

  /// `contents` says what `source` holds: floats or doubles, in PanelOrder. The Device must outlive it.
  DevicePacker(Device& device, DeviceBuffer source, const ParameterBuffer& contents)
      : device_(&device), source_(std::move(source)) {
    for (const PlacedParameter& each : contents) places_[each.id] = each;
  }

  /// Null if the source does not have it.
  [[nodiscard]] const PlacedParameter* source_of(ParameterId id) const {
    const auto found = places_.find(id);
    return found == places_.end() ? nullptr : &found->second;
  }

  /// For those of `contents` that the source has. The rest of their buffer is left alone.
  [[nodiscard]] PackTable table_for(const ParameterBuffer& contents) const {
    std::vector<Task> tasks;
    std::vector<std::uint32_t> sources;
    for (const PlacedParameter& each : contents) {
      if (const PlacedParameter* from = source_of(each.id)) add_tasks(*from, each, tasks, sources);
    }
    if (tasks.empty()) return {};
    std::vector<std::uint32_t> table;
    for (const Task& task : tasks) {
      const std::size_t first_source = task.first_source ? task_words * tasks.size() + *task.first_source : 0;
      for (const std::size_t word : {task.count, task.bytes, task.to, task.from, first_source})
        table.push_back(static_cast<std::uint32_t>(word));
      table.push_back(std::bit_cast<std::uint32_t>(task.tf32_factor));
    }
    table.insert(table.end(), sources.begin(), sources.end());
    const std::span bytes = std::as_bytes(std::span{table});
    return {make_constant_buffer(*device_, bytes), bytes.size(), tasks.size()};
  }

  /// Each of `targets` has some tasks.
  void enqueue(const std::vector<Target>& targets) {
    for (std::size_t first = 0; first < targets.size(); first += launch_targets) {
      if (group_ == 0) build();
      // A new buffer may have a released one's handle.
      const std::size_t created = device_->buffers_created;
      if (std::exchange(buffers_seen_, created) != created) set_buffers_.fill(std::nullopt);
      std::size_t groups = 0;
      for (cl_uint i = 0; i < launch_targets; ++i) {
        const PackTable none;
        auto [table, buffer] = first + i < targets.size() ? targets[first + i] : Target{&none, nullptr};
        groups += table->tasks;
        if (set_buffers_[i] == buffer) continue;
        set_buffers_[i].reset();
        kernel_.set_from(1 + 3 * i, static_cast<cl_uint>(table->tasks), table->buffer(), buffer);
        set_buffers_[i] = buffer;
      }
      device_->queue.launch(kernel_, {groups, group_});
    }
  }

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const cl::Buffer& source() const { return source_; }

 private:
  static constexpr std::size_t launch_targets = 8;
  static constexpr std::size_t task_words = 6;

  struct Task {
    std::size_t count;
    std::size_t bytes;
    std::size_t to;
    std::size_t from;
    /// Nothing if the numbers stay in their order.
    std::optional<std::size_t> first_source;
    float tf32_factor;
  };

  void add_tasks(const PlacedParameter& from, const PlacedParameter& to, std::vector<Task>& tasks,
                 std::vector<std::uint32_t>& sources) const {
    const bool in_order = is_list(from.layout) && is_list(to.layout);
    const std::size_t count = in_order ? to.layout.columns * to.layout.depth : to.layout.elements();
    const std::size_t bytes = size_of(to.layout.type);
    const std::size_t share = device_->facts.is_cpu() ? 8192 : 1024;
    for (std::size_t first = 0; first < count; first += share) {
      tasks.push_back({smaller(share, count - first), bytes, to.first_byte / bytes + first,
                       from.first_byte / size_of(from.layout.type) + (in_order ? first : 0),
                       in_order ? std::nullopt : std::optional{sources.size() + first},
                       tf32_factor(to.layout)});
    }
    if (in_order) return;
    const std::vector<std::uint32_t> own = sources_of(to.layout, from.layout);
    sources.insert(sources.end(), own.begin(), own.end());
  }

  void build() {
    const std::size_t bits = 8 * size_of(places_.begin()->second.layout.type);
    kernel_ = make_kernel(*device_, {assemble(define("STORAGE_BITS", bits) + include("portable/pack.cl"))},
                          "pack_weights");
    kernel_.set(0, source());
    group_ = kernel_.group_up_to(device_->facts.is_cpu() ? 1 : 128, device_->facts);
  }

  Device* device_;
  DeviceBuffer source_;
  std::map<ParameterId, PlacedParameter> places_;
  Kernel kernel_;
  /// 0 until the kernel is built.
  std::size_t group_ = 0;
  /// The targets that the kernel has.
  std::array<std::optional<cl_mem>, launch_targets> set_buffers_;
  std::size_t buffers_seen_ = 0;
};

}  // namespace lamina::detail
