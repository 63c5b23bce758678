#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include <lamina/base/elements.hpp>

namespace lamina {
namespace detail {
struct Tie;
}  // namespace detail

/// An immutable list of numbers in their source precision: weights, a bias, a constant or a table.
/// Making one copies the numbers; copies of it share them.
class Numbers {
 public:
  Numbers() = default;

  /// Copies any contiguous range of reals or integers.
  template <detail::ElementRange Range>
  Numbers(const Range& range) : Numbers(elements_of(range)) {}  // NOLINT(google-explicit-constructor)

  /// Takes over a vector without a copy.
  template <detail::Element T>
    requires(!std::same_as<T, bool>)
  Numbers(std::vector<T>&& values) {  // NOLINT(google-explicit-constructor)
    auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    elements_ = elements_of(*owner);
    owner_ = std::move(owner);
  }

  /// A braced list is kept as float if that loses nothing, and as double otherwise.
  Numbers(std::initializer_list<double> values) : Numbers(elements_of(values), narrowest(values)) {}

  /// For the rest of the library: a copy of `source`, in its own type or in `type`.
  explicit Numbers(ConstElements source) : Numbers(source, source.type) {}
  Numbers(ConstElements source, ElementType type) {
    auto bytes = std::make_shared<std::vector<std::byte>>(source.size * size_of(type));
    convert_elements(source, {bytes->data(), source.size, type});
    elements_ = {bytes->data(), source.size, type};
    owner_ = std::move(bytes);
  }

  /// Refers to memory that `owner` keeps alive and unchanged.
  Numbers(ConstElements elements, std::shared_ptr<const void> owner)
      : elements_(elements), owner_(std::move(owner)) {}

  [[nodiscard]] std::size_t size() const { return elements_.size; }
  [[nodiscard]] bool empty() const { return elements_.size == 0; }
  [[nodiscard]] ElementType type() const { return elements_.type; }
  [[nodiscard]] ConstElements elements() const { return elements_; }

  /// One number. For many, `to_vector` is faster.
  [[nodiscard]] double operator[](std::size_t index) const {
    double value = 0;
    detail::read_elements(elements_.slice(index, 1), &value);
    return value;
  }

  /// All the numbers, converted to T.
  template <detail::Element T = double>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size());
    convert_elements(elements_, writable_elements_of(values));
    return values;
  }

  /// For the rest of the library: see model/tied_weights.hpp. Null for most.
  [[nodiscard]] const detail::Tie* tie() const { return tie_.get(); }
  [[nodiscard]] Numbers with_tie(std::shared_ptr<const detail::Tie> tie) && {
    tie_ = std::move(tie);
    return std::move(*this);
  }

 private:
  static ElementType narrowest(std::initializer_list<double> values) {
    for (const double value : values) {
      if (static_cast<float>(value) != value && !std::isnan(value)) return ElementType::float64;
    }
    return ElementType::float32;
  }

  ConstElements elements_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const detail::Tie> tie_;
};

}  // namespace lamina
