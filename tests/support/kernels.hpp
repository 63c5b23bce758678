#pragma once

#include <bit>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <lamina/plan/plan_cache.hpp>

#include "support/device.hpp"

namespace lamina::test {

/// Every "strategy:shape" that this device offers for some part of `model`.
template <class T>
std::set<std::string> kernels_for(const Model& model, std::size_t rows, bool fast = false) {
  const detail::Device& device = *detail::device_of(shared_context());
  const detail::PreparedModel prepared{model, detail::element_type_of<T>()};
  const detail::Problem problem{
      prepared.schedule, device.facts, {detail::element_type_of<T>(), fast}, std::bit_ceil(rows)};
  const std::vector<std::string> names = detail::offered_names(problem, !device.portable);
  return {names.begin(), names.end()};
}

}  // namespace lamina::test
