#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/parameters/layout.hpp>

namespace lamina::detail {

/// The biases, constants and tables of one kernel, one after the other. They are data rather than text, so
/// that new values need no new program.
class ConstantPool {
 public:
  /// Returns the index of the first number, which is a multiple of four.
  std::size_t add(const Parameter& parameter) {
    const auto [place, is_new] = places_.try_emplace(parameter.id, size_);
    if (is_new) {
      parts_.emplace_back(parameter.id, parameter.size());
      size_ += round_up(parameter.size(), 4);
    }
    return place->second;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] ParameterBuffer parameters(ElementType type) const {
    ParameterBuffer buffer;
    for (const auto& [id, count] : parts_)
      append_parameters(buffer, {{id, {type, 1, count, round_up(count, 4)}}});
    return buffer;
  }

 private:
  /// Each with its size, in the order of their places.
  std::vector<std::pair<ParameterId, std::size_t>> parts_;
  std::map<ParameterId, std::size_t> places_;
  std::size_t size_ = 0;
};

}  // namespace lamina::detail
