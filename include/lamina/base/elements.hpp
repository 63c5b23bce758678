// Host memory whose element type is known only at run time, and conversion between types.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include <lamina/base/arithmetic.hpp>
#include <lamina/base/element_type.hpp>
#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina {

/// A view of numbers in host memory, which need not be aligned.
template <class Byte>
struct BasicElements {
  Byte* data = nullptr;
  /// In elements, not in bytes.
  std::size_t size = 0;
  ElementType type = ElementType::float32;

  [[nodiscard]] std::size_t bytes() const { return size * size_of(type); }

  [[nodiscard]] BasicElements slice(std::size_t first, std::size_t count) const {
    return {data + first * size_of(type), count, type};
  }
};

using ConstElements = BasicElements<const std::byte>;
using Elements = BasicElements<std::byte>;

inline ConstElements as_const(Elements elements) { return {elements.data, elements.size, elements.type}; }

/// A view of any contiguous range of numbers.
template <detail::ElementRange Range>
ConstElements elements_of(const Range& range) {
  return {reinterpret_cast<const std::byte*>(std::data(range)), std::size(range),
          detail::element_type_of<detail::ElementOf<Range>>()};
}

template <detail::WritableRange Range>
Elements writable_elements_of(Range& range) {
  return {reinterpret_cast<std::byte*>(std::data(range)), std::size(range),
          detail::element_type_of<detail::ElementOf<Range>>()};
}

namespace detail {

using Bytes = std::vector<std::byte>;

/// A static_cast that is defined for every value: a real saturates to an integer, and NaN becomes 0.
template <Element To, Element From>
To convert_element(From value) {
  if constexpr (std::same_as<To, half>) {
    return half{static_cast<float>(value)};
  } else if constexpr (Real<From> && std::integral<To> && !std::same_as<To, bool>) {
    constexpr To lowest = std::numeric_limits<To>::lowest();
    constexpr To highest = (std::numeric_limits<To>::max)();
    const auto wide = static_cast<double>(value);
    if (std::isnan(wide)) return 0;
    if (wide <= static_cast<double>(lowest)) return lowest;
    return wide >= static_cast<double>(highest) ? highest : static_cast<To>(wide);
  } else {
    return static_cast<To>(value);
  }
}

/// Converts `from` into `to`. Like all functions here, it asks no alignment of `Elements`.
template <class To>
void read_elements(ConstElements from, To* to) {
  visit_type(from.type, [&]<class From>(From element) {
    for (std::size_t i = 0; i < from.size; ++i) {
      std::memcpy(&element, from.data + i * sizeof element, sizeof element);
      to[i] = convert_element<To>(element);
    }
  });
}

template <class From>
void write_elements(const From* from, Elements to) {
  visit_type(to.type, [&]<class To>(To element) {
    for (std::size_t i = 0; i < to.size; ++i) {
      element = convert_element<To>(from[i]);
      std::memcpy(to.data + i * sizeof element, &element, sizeof element);
    }
  });
}

[[noreturn]] inline void refuse_conversion(std::size_t count, std::size_t room) {
  throw ArgumentError(cat(count, " elements do not fit into ", room, "; pass room for all of them"));
}

/// Going through one wide type takes 48 loops to compile rather than 144.
template <class Wide>
void convert_through(ConstElements from, Elements to) {
  std::array<Wide, 256> block;  // NOLINT(*-member-init): written before it is read
  for (std::size_t first = 0; first < from.size; first += block.size()) {
    const std::size_t count = smaller(block.size(), from.size - first);
    read_elements(from.slice(first, count), block.data());
    write_elements(block.data(), to.slice(first, count));
  }
}

}  // namespace detail

/// Copies `from` to the start of `to`. Reals are rounded; into integers they are cut and saturate, and NaN
/// gives 0. An integer that is too large wraps around.
inline void convert_elements(ConstElements from, Elements to) {
  if (to.size < from.size) detail::refuse_conversion(from.size, to.size);
  if (from.size == 0) return;
  if (from.type == to.type) {
    std::memcpy(to.data, from.data, from.bytes());
  } else if (is_real(from.type) || is_real(to.type)) {
    detail::convert_through<double>(from, to);
  } else {
    detail::convert_through<std::int64_t>(from, to);
  }
}

}  // namespace lamina
