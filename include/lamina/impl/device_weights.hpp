#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <lamina/array/storage.hpp>
#include <lamina/device_weights.hpp>
#include <lamina/execute/live_weights.hpp>
#include <lamina/model/members.hpp>

namespace lamina {

LAMINA_API DeviceWeights::DeviceWeights(const Model& population, const AnyArray& weights) {
  using namespace detail;
  const MemberTables all{population.graph()};
  const ElementType type = weights.type();
  if (weights.rows() != all.members || weights.width() != all.width || type < ElementType::float32) {
    throw ArgumentError(cat("the population got an array of ", describe(weights.shape()), " in ",
                            name_of(type), "; pass ", all.members, " rows of ", all.width,
                            " floats or doubles"));
  }
  ParameterBuffer contents;
  for (const auto& [id, first, width] : all.tables) {
    contents.push_back(
        {id, {type, all.members, width, weights.stride()}, (weights.offset() + first) * size_of(type)});
  }
  const std::shared_ptr<Device>& device = ref_of(weights).shared_device();
  const std::size_t end = weights.offset() + (all.members - 1) * weights.stride() + all.width;
  live_ = std::make_shared<const LiveWeights>(
      LiveWeights{device, population, {*device, weights.buffer()}, end * size_of(type), std::move(contents)});
}

}  // namespace lamina
