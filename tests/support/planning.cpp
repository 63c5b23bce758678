// Plans without a Network. The simplifier is slow to compile, so the tests share this one copy of it.
#include <bit>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <lamina/plan/prepared_model.hpp>

#include "strategies/profiles.hpp"
#include "support/kernels.hpp"

namespace lamina::test {

detail::Schedule schedule_of(const Model& model, ElementType precision) {
  return detail::PreparedModel{model, precision}.schedule;
}

std::set<std::string> kernels_for(const Model& model, ElementType precision, std::size_t rows, bool fast) {
  const detail::Device& device = *detail::device_of(shared_context());
  const detail::Schedule schedule = schedule_of(model, precision);
  const std::vector<std::string> names = detail::offered_names(
      {schedule, device.facts, {precision, fast}, std::bit_ceil(rows)}, !device.portable);
  return {names.begin(), names.end()};
}

}  // namespace lamina::test
