#pragma once

#include <bit>
#include <cstddef>
#include <set>
#include <string>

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
  std::set<std::string> names;
  for (std::size_t first = 0; first < prepared.schedule.stages.size(); ++first) {
    for (const detail::Choice& choice : detail::choices_at(problem, first, !device.portable))
      names.insert(choice.name());
  }
  return names;
}

}  // namespace lamina::test
