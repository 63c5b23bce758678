// NumPy's arrays and types, and lamina's.
#pragma once

#include <nanobind/ndarray.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "module.hpp"

namespace lamina::python {

inline constexpr std::size_t type_count = static_cast<std::size_t>(ElementType::float64) + 1;

// These two keep their objects for good, to spare each call a look-up. The interpreter's lock guards them.

inline nb::handle dtype_of(ElementType type) {
  static std::array<nb::handle, type_count> dtypes;
  nb::handle& dtype = dtypes[static_cast<std::size_t>(type)];
  if (!dtype.is_valid()) dtype = imported("numpy", "dtype")(name_of(type)).release();
  return dtype;
}

inline nb::object empty_array(nb::handle shape, ElementType type) {
  static nb::handle empty;
  if (!empty.is_valid()) empty = imported("numpy", "empty").release();
  return empty(shape, dtype_of(type));
}

/// From anything that numpy.dtype takes.
inline ElementType element_type(nb::handle dtype_like) {
  try {
    const nb::object dtype = imported("numpy", "dtype")(dtype_like);
    for (std::size_t i = 0; i < type_count; ++i) {
      if (dtype.equal(dtype_of(static_cast<ElementType>(i)))) return static_cast<ElementType>(i);
    }
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  throw ArgumentError(
      cat(nb::repr(dtype_like).c_str(), " is no type of lamina's; pass one such as \"float32\""));
}

inline std::optional<ElementType> element_type(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  using enum ElementType;
  const auto among = [&](std::initializer_list<ElementType> types) -> std::optional<ElementType> {
    for (const ElementType type : types) {
      if (size_of(type) * 8 == dtype.bits) return type;
    }
    return std::nullopt;
  };
  // clang-format off
  switch (static_cast<Code>(dtype.code)) {
    case Code::Bool: return among({boolean});
    case Code::Int: return among({int8, int16, int32, int64});
    case Code::UInt: return among({uint8, uint16, uint32, uint64});
    case Code::Float: return among({float16, float32, float64});
    default: return std::nullopt;
  }
  // clang-format on
}

/// Numbers in C order in the memory of a Python object, which it keeps alive. `Access` is nb::ro or nothing.
template <class... Access>
struct HostArray {
  nb::ndarray<nb::c_contig, nb::device::cpu, Access...> array;
  ElementType type = ElementType::float32;

  /// Nothing if `object` would have to be copied.
  static std::optional<HostArray> view(nb::handle object) {
    HostArray result;
    if (object.is_none() || !nb::try_cast(object, result.array, /*convert=*/false)) return std::nullopt;
    const std::optional<ElementType> known = element_type(result.array.dtype());
    if (!known) return std::nullopt;
    result.type = *known;
    return result;
  }

  [[nodiscard]] auto elements() const {
    using Byte = std::conditional_t<sizeof...(Access) == 0, std::byte, const std::byte>;
    return BasicElements<Byte>{static_cast<Byte*>(array.data()), array.size(), type};
  }

  [[nodiscard]] std::string shape() const {
    std::string text;
    for (std::size_t axis = 0; axis < array.ndim(); ++axis)
      text += cat(axis > 0 ? ", " : "", array.shape(axis));
    return cat('(', text, array.ndim() == 1 ? ",)" : ")");
  }

  void require_order_of(const Port& port) const {
    if (port.shape.size() < 2 ||
        !port.is_transposed_in({array.shape_ptr(), array.shape_ptr() + array.ndim()}))
      return;
    std::string wanted = "(rows";
    for (const std::size_t length : port.shape) wanted += cat(", ", length);
    throw ArgumentError(cat('"', port.name, "\" has the shape ", shape(), "; transpose it to ", wanted, ')'));
  }

  /// The last axes make a row, and those before them count the rows.
  [[nodiscard]] std::size_t rows(std::size_t width, std::string_view name) const {
    std::size_t row = 1;
    for (std::size_t axis = array.ndim(); axis > 0 && row < width; --axis) row *= array.shape(axis - 1);
    const bool is_column = width > 1 || array.ndim() < 2 || array.shape(array.ndim() - 1) == 1;
    if (row == width && is_column) return array.size() / width;
    throw ArgumentError(cat('"', name, "\" has the shape ", shape(), ", and a row has ", width,
                            width == 1 ? " value" : " values", "; pass the shape (rows, ", width, ')'));
  }
};

using ReadArray = HostArray<nb::ro>;
using WriteArray = HostArray<>;

/// `values` where they lie, or else the copy that `lamina._tensors.<convert>(values, about)` makes.
template <class About>
ReadArray read_array(nb::handle values, const char* convert, const About& about) {
  if (std::optional<ReadArray> view = ReadArray::view(values)) return std::move(*view);
  return ReadArray::view(imported("lamina._tensors", convert)(values, about)).value();
}

inline ReadArray numbers_of(nb::handle values, std::string_view name) {
  return read_array(values, "as_numbers", name);
}

inline WriteArray write_array(nb::handle memory, std::string_view name) {
  if (std::optional<WriteArray> view = WriteArray::view(memory)) return std::move(*view);
  throw ArgumentError(cat("the memory for \"", name, "\" cannot be written in place; ",
                          "pass a writable array of numbers in C order, as numpy.empty makes"));
}

}  // namespace lamina::python
