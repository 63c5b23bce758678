#pragma once

#include <span>
#include <string>
#include <string_view>

#include <lamina/array/named.hpp>
#include <lamina/array/overlap.hpp>

namespace lamina::detail {

template <class Named>
void require_usable(const Device& device, const Named& named, std::string_view side, cl_mem_flags forbidden) {
  const ArrayStorage* storage = named.array.storage.get();
  if (storage != nullptr && storage->device.get() == &device && (storage->flags & forbidden) == 0) return;
  const std::string what = cat("the ", side, " \"", named.name, '"');
  if (storage == nullptr) throw ArgumentError(cat(what, " has no memory; construct its Array with a Shape"));
  require_same_context(*storage->device, device, what);
  require_access(named.array, forbidden, what);
}

/// Throws unless a network on `device` can write the outputs while it reads the inputs.
inline void require_arrays(const Device& device, std::span<const ArrayInput> inputs,
                           std::span<const ArrayOutput> outputs) {
  for (const ArrayInput& input : inputs) require_usable(device, input, "input", CL_MEM_WRITE_ONLY);
  for (const ArrayOutput& output : outputs) {
    require_usable(device, output, "output", CL_MEM_READ_ONLY);
    for (const ArrayInput& input : inputs) {
      if (!overlap(input.array, output.array) || coincide(input.array, output.array)) continue;
      throw ArgumentError(cat("the output \"", output.name, "\" overlaps the input \"", input.name,
                              "\"; pass that very array, or separate memory"));
    }
    for (const ArrayOutput* earlier = outputs.data(); earlier != &output; ++earlier) {
      if (!overlap(earlier->array, output.array)) continue;
      throw ArgumentError(
          cat("the outputs \"", earlier->name, "\" and \"", output.name, "\" overlap; pass separate memory"));
    }
  }
}

}  // namespace lamina::detail
