#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

#include <lamina/base/half.hpp>

namespace lamina {

/// The type of a tensor's elements.
enum class ElementType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64
};

/// The type's name as spelled above, or "bool".
constexpr std::string_view name_of(ElementType type) {
  constexpr std::array<std::string_view, 12> names{"bool",   "int8",    "uint8",   "int16",
                                                   "uint16", "int32",   "uint32",  "int64",
                                                   "uint64", "float16", "float32", "float64"};
  return names[static_cast<std::size_t>(type)];
}

/// Bytes per element.
constexpr std::size_t size_of(ElementType type) {
  constexpr std::array<std::size_t, 12> sizes{1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return sizes[static_cast<std::size_t>(type)];
}

/// True for the three floating-point types.
constexpr bool is_real(ElementType type) { return type >= ElementType::float16; }

namespace detail {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, half>;

template <class T>
concept Element = Real<T> || (std::integral<T> && sizeof(T) <= 8);

/// The element type of a contiguous range. Spelled without <ranges>, which is slow to compile.
template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::data(std::declval<Range&>()))>;

template <class Range>
concept ElementRange = Element<ElementOf<Range>> && requires(Range& range) { std::size(range); };

template <class Range>
concept WritableRange =
    ElementRange<Range> && requires(Range& range) { *std::data(range) = ElementOf<Range>{}; };

template <Element T>
constexpr ElementType element_type_of() {
  using enum ElementType;
  if (std::same_as<T, bool>) return boolean;
  if (Real<T>) return sizeof(T) == 2 ? float16 : sizeof(T) == 4 ? float32 : float64;
  if (std::is_signed_v<T>)
    return sizeof(T) == 1 ? int8 : sizeof(T) == 2 ? int16 : sizeof(T) == 4 ? int32 : int64;
  return sizeof(T) == 1 ? uint8 : sizeof(T) == 2 ? uint16 : sizeof(T) == 4 ? uint32 : uint64;
}

/// Calls `visitor` with a zero of the C++ type that `type` stands for.
template <class Visitor>
decltype(auto) visit_type(ElementType type, const Visitor& visitor) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type
  // clang-format off
  switch (type) {
    case ElementType::boolean: return visitor(bool{});
    case ElementType::int8: return visitor(std::int8_t{});
    case ElementType::uint8: return visitor(std::uint8_t{});
    case ElementType::int16: return visitor(std::int16_t{});
    case ElementType::uint16: return visitor(std::uint16_t{});
    case ElementType::int32: return visitor(std::int32_t{});
    case ElementType::uint32: return visitor(std::uint32_t{});
    case ElementType::int64: return visitor(std::int64_t{});
    case ElementType::uint64: return visitor(std::uint64_t{});
    case ElementType::float16: return visitor(half{});
    case ElementType::float32: return visitor(float{});
    case ElementType::float64: break;
  }
  // clang-format on
  // NOLINTEND(bugprone-branch-clone)
  return visitor(double{});
}

}  // namespace detail
}  // namespace lamina
