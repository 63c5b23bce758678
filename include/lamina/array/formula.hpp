#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <lamina/array/overlap.hpp>
#include <lamina/array/term.hpp>

namespace lamina::detail {

/// An expression with its distinct arrays numbered, so that each is read once.
class Formula {
 public:
  /// Each takes 32 of the 1024 bytes of kernel parameters that every device has.
  static constexpr std::size_t most_arrays = 24;

  Formula(std::span<const Term> terms, Shape shape) : terms_(terms), shape_(shape) {
    for (const Term& term : terms) {
      if (term.role != Term::Role::array || index_of(term.array) < count_) continue;
      if (count_ == most_arrays) {
        throw ArgumentError(cat("an expression reads more than ", most_arrays,
                                " arrays; assign a part of it to an array first"));
      }
      arrays_[count_++] = &term.array;
    }
  }

  [[nodiscard]] std::span<const Term> terms() const { return terms_; }
  [[nodiscard]] Shape shape() const { return shape_; }
  [[nodiscard]] std::span<const ArrayRef* const> arrays() const { return {arrays_.data(), count_}; }

  [[nodiscard]] std::size_t index_of(const ArrayRef& array) const {
    std::size_t index = 0;
    while (index < count_ && arrays_[index]->view != array.view) ++index;
    return index;
  }

  /// Whether the array's one column serves several.
  [[nodiscard]] bool repeats(const ArrayRef& array) const { return array.view.width != shape_.width; }

  /// Throws unless `result`, which should have `shape`, can be written while the operands are read.
  void require_result(const ArrayRef& result, Shape shape) const {
    if (result.shape() != shape) {
      throw ArgumentError(cat("a result of ", describe(shape), " was assigned to an array of ",
                              describe(result.shape()),
                              "; assign it to one of the same shape, or to a new one"));
    }
    require_access(result, CL_MEM_READ_ONLY, "the array that is assigned to");
    for (const ArrayRef* operand : arrays()) {
      require_same_context(operand->device(), result.device(), "the array that is assigned to");
      require_access(*operand, CL_MEM_WRITE_ONLY, "an operand");
      if (!overlap(*operand, result) || coincide(*operand, result)) continue;
      throw ArgumentError(cat("the result at offset ", result.view.offset, " overlaps an operand at offset ",
                              operand->view.offset, "; assign to that very operand, or to separate memory"));
    }
  }

 private:
  std::span<const Term> terms_;
  Shape shape_;
  std::array<const ArrayRef*, most_arrays> arrays_{};
  std::size_t count_ = 0;
};

}  // namespace lamina::detail
