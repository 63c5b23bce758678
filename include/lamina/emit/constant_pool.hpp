#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/model/numbers.hpp>

namespace lamina::detail {

/// The biases, constants and tables of one kernel, one after the other. They are data rather than text, so
/// that new values need no new program.
class ConstantPool {
 public:
  /// Returns the index of the first number, which is a multiple of four.
  std::size_t add(const Numbers& numbers) {
    const auto [place, is_new] =
        parts_.try_emplace({numbers.elements().data, numbers.size()}, Part{numbers, size_});
    if (is_new) size_ += round_up(numbers.size(), 4);
    return place->second.first;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::vector<std::byte> bytes(ElementType type) const {
    std::vector<std::byte> result(size_ * size_of(type));
    const Elements all{result.data(), size_, type};
    for (const auto& [memory, part] : parts_)
      convert_elements(part.numbers.elements(), all.slice(part.first, part.numbers.size()));
    return result;
  }

 private:
  struct Part {
    Numbers numbers;
    std::size_t first;
  };

  /// By address and size, so that numbers that are used twice are held once.
  std::map<std::pair<const std::byte*, std::size_t>, Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace lamina::detail
