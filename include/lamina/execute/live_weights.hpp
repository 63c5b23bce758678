#pragma once

#include <cstddef>
#include <memory>

#include <lamina/device/memory.hpp>
#include <lamina/model/model.hpp>
#include <lamina/parameters/layout.hpp>

namespace lamina::detail {

/// A model of which some parameters lie on a device, and change there.
struct LiveWeights {
  std::shared_ptr<Device> device;
  /// Each of those has numbers of its own here, which only stand for it.
  Model model;
  DeviceBuffer buffer;
  std::size_t bytes = 0;
  /// What the buffer holds, by the ids of `model`.
  ParameterBuffer contents;

  /// The same by the ids of `graph`, which was made of the model's.
  [[nodiscard]] ParameterBuffer contents_for(const Graph& graph) const {
    ParameterBuffer result;
    for (const auto& [id, layout, first_byte] : contents) {
      if (const auto own = graph.find_parameter(model.graph().parameters()[id]))
        result.push_back({*own, layout, first_byte});
    }
    return result;
  }
};

}  // namespace lamina::detail
