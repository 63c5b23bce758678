// An expression as data: its terms in postfix order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <lamina/array/overlap.hpp>
#include <lamina/model/function.hpp>

namespace lamina::detail {

/// The type that arithmetic on `type` happens in.
constexpr ElementType computed_as(ElementType type) {
  if (type == ElementType::float64 || type == ElementType::uint64) return type;
  return is_real(type) ? ElementType::float32 : ElementType::int64;
}

struct Term {
  enum class Role : std::uint8_t { array, scalar, function, conversion };

  Role role = Role::array;
  /// Of the array or the scalar, of the function's operands, or to convert to.
  ElementType type = ElementType::float32;
  Function function = Function::identity;
  std::array<std::byte, 8> scalar = {};
  ArrayRef array = {};
};

/// The shape and the context of an expression. A scalar has neither.
struct Domain {
  const std::shared_ptr<Device>* device = nullptr;
  Shape shape = {1, 1};
};

/// One row serves every row, and one column every column.
constexpr bool serves(Shape part, Shape whole) {
  return (part.rows == whole.rows || part.rows == 1) && (part.width == whole.width || part.width == 1);
}

inline Domain common_domain(const Domain& a, const Domain& b) {
  if (a.device == nullptr) return b;
  if (b.device == nullptr) return a;
  require_same_context(**a.device, **b.device, "an array of an expression");
  if (serves(b.shape, a.shape)) return a;
  if (serves(a.shape, b.shape)) return b;
  throw ArgumentError(cat("an expression joins arrays of ", describe(a.shape), " and ", describe(b.shape),
                          "; give them one shape, or make one a single row or column of the other's"));
}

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
