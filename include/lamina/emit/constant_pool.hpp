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
  std::size_t add(const Numbers& numbers) {
    const auto [place, is_new] = places_.try_emplace({numbers.elements().data, numbers.size()}, size_);
    if (is_new) {
      parts_.push_back(numbers);
      size_ += round_up(numbers.size(), 4);
    }
    return place->second;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] ParameterBuffer parameters(ElementType type) const {
    ParameterBuffer buffer;
    for (const Numbers& part : parts_)
      append_parameters(buffer, {{part, {type, 1, part.size(), round_up(part.size(), 4)}}});
    return buffer;
  }

 private:
  std::vector<Numbers> parts_;
  /// By address and size, so that numbers that are used twice are held once.
  std::map<std::pair<const std::byte*, std::size_t>, std::size_t> places_;
  std::size_t size_ = 0;
};

}  // namespace lamina::detail
