#pragma once

#include <cstddef>
#include <utility>

#include <lamina/array/ref.hpp>
#include <lamina/context.hpp>

namespace lamina {

class AnyArray;

namespace detail {

inline const ArrayRef& ref_of(const AnyArray& array);

inline ElementType require_array_type(ElementType type) {
  if (type != ElementType::boolean) return type;
  throw ArgumentError("an array on a device cannot hold bool; use uint8");
}

}  // namespace detail

/// `rows × width` elements in device memory, of a type that is chosen at run time. A Network takes one by
/// name; expressions need an Array.
class AnyArray {
 public:
  /// An array of no Context.
  AnyArray() = default;

  /// New memory, with unspecified contents.
  explicit AnyArray(const Context& context, ElementType type, Shape shape)
      : array_(detail::allocate_array(detail::device_of(context), detail::require_array_type(type), shape)) {}

  /// A view of the application's own buffer, which it retains.
  explicit AnyArray(const Context& context, ElementType type, const cl::Buffer& buffer,
                    const ViewLayout& layout)
      : array_(detail::borrow_array(detail::device_of(context), detail::require_array_type(type), buffer,
                                    layout)) {}

  AnyArray(const AnyArray&) = delete;
  AnyArray& operator=(const AnyArray&) = delete;
  AnyArray(AnyArray&& other) noexcept : array_(std::exchange(other.array_, {})) {}

  AnyArray& operator=(AnyArray&& other) & noexcept {
    array_ = std::exchange(other.array_, {});
    return *this;
  }

  /// Copies `size()` values from the host, converting them, and waits.
  void write_elements(ConstElements values) { detail::write_array(array_, values); }

  /// Waits for the array, and copies it to `size()` values on the host, converting them.
  void read_elements(Elements values) const { detail::read_array(array_, values); }

  [[nodiscard]] ElementType type() const { return array_.view.type; }
  [[nodiscard]] Shape shape() const { return array_.shape(); }
  [[nodiscard]] std::size_t rows() const { return array_.view.rows; }
  [[nodiscard]] std::size_t width() const { return array_.view.width; }
  [[nodiscard]] std::size_t size() const { return array_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// For the application's own kernels: an element is at `offset() + row * stride() + column` of `buffer()`.
  [[nodiscard]] const cl::Buffer& buffer() const { return array_.buffer(); }
  [[nodiscard]] std::size_t offset() const { return array_.view.offset; }
  [[nodiscard]] std::size_t stride() const { return array_.view.stride; }

 protected:
  explicit AnyArray(detail::ArrayRef array) : array_(std::move(array)) {}

  detail::ArrayRef array_;

 private:
  friend const detail::ArrayRef& detail::ref_of(const AnyArray& array);
};

inline const detail::ArrayRef& detail::ref_of(const AnyArray& array) { return array.array_; }

}  // namespace lamina
