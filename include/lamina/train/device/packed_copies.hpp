// The host's side of kernels/train/packed_copies.cl.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <lamina/train/device/helper_kernel.hpp>

namespace lamina::detail {

/// Where each trained weight lies in the buffers of a WeightStore. It is empty for a large model, whose
/// scattered writes would cost more than a launch.
class PackedCopies {
 public:
  /// `Copies` in the kernel.
  using Range = std::array<cl_uint, 3>;

  PackedCopies(Device& device, WeightStore& store) {
    const std::vector<WeightStore::Followed> buffers = store.followed();
    std::vector<Copy> copies;
    std::size_t writes = 0;
    for (std::size_t target = 0; target < buffers.size(); ++target) {
      for (const PlacedParameter& to : *buffers[target].contents) {
        const PlacedParameter* from = store.packer().source_of(to.id);
        if (from == nullptr) continue;
        copies.push_back({target, from, &to});
        writes += to.layout.elements() * (is_list(from->layout) && is_list(to.layout) ? 1 : scattered_cost);
      }
    }
    if (buffers.size() > most_targets || writes > most_writes) return;
    for (const WeightStore::Followed& each : buffers) targets_.push_back(each.buffer);
    write_table(device, copies);
  }

  [[nodiscard]] bool empty() const { return targets_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Of the parameter that starts at element `first` of the trained weights.
  [[nodiscard]] Range range_at(std::size_t first) const {
    const auto found = ranges_.find(first);
    return found == ranges_.end() ? Range{} : found->second;
  }

  /// The table, and TARGET_PARAMETERS.
  void set_arguments(ArgumentCursor& cursor) const {
    cursor.set(table_());
    for (std::size_t i = 0; i < most_targets; ++i)
      cursor.set(i < targets_.size() ? (*targets_[i])() : nullptr);
  }

 private:
  static constexpr std::size_t most_targets = 8;
  /// The floats in the smallest piece that a GPU's cache writes.
  static constexpr std::size_t scattered_cost = 8;
  static constexpr std::size_t most_writes = std::size_t{1} << 21U;

  struct Copy {
    std::size_t target;
    const PlacedParameter* from;
    const PlacedParameter* to;
  };

  static void append_places(const Copy& copy, std::vector<cl_uint>& table) {
    const std::size_t start = table.size();
    table.resize(start + round_up(copy.from->layout.elements(), 4), CL_UINT_MAX);
    std::size_t place = copy.to->first_byte / size_of(copy.to->layout.type);
    for (const std::uint32_t source : sources_of(copy.to->layout, copy.from->layout)) {
      if (source != 0) table[start + source - 1] = to_uint(place);
      ++place;
    }
  }

  void write_table(Device& device, const std::vector<Copy>& copies) {
    std::multimap<std::size_t, Copy> by_source;
    for (const Copy& copy : copies)
      by_source.emplace(copy.from->first_byte / size_of(copy.from->layout.type), copy);
    std::vector<cl_uint> table(4 * copies.size());
    for (std::size_t index = 0; const auto& [first, copy] : by_source) {
      ++ranges_.try_emplace(first, Range{to_uint(first / 4), to_uint(index), 0}).first->second.back();
      table[4 * index] = to_uint(copy.target);
      table[4 * index + 1] = to_uint(size_of(copy.to->layout.type));
      table[4 * index + 2] = to_uint(table.size() / 4);
      table[4 * index++ + 3] = std::bit_cast<cl_uint>(tf32_factor(copy.to->layout));
      append_places(copy, table);
    }
    bytes_ = table.size() * sizeof(cl_uint);
    table_ = make_constant_buffer(device, std::as_bytes(std::span{table}));
  }

  std::vector<HeldWeights> targets_;
  std::map<std::size_t, Range> ranges_;
  DeviceBuffer table_;
  std::size_t bytes_ = 0;
};

}  // namespace lamina::detail
