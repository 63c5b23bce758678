#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <lamina/array/expression.hpp>
#include <lamina/context.hpp>
#include <lamina/device/wait_list.hpp>

namespace lamina {

/// `rows × width` elements in device memory. Work on arrays is enqueued, and runs in the order given; only
/// copies to and from the host wait. T is float, double, half, or an integer of 8 to 64 bits.
template <detail::ArrayElement T>
class Array {
 public:
  using value_type = T;

  /// An array of no Context. The first expression that is assigned to it gives it memory.
  Array() = default;

  /// New memory, with unspecified contents.
  explicit Array(const Context& context, Shape shape)
      : array_(detail::allocate_array(detail::device_of(context), type, shape)) {}

  /// A copy of any contiguous range, converted to T, as rows of `width`.
  template <detail::ElementRange Range>
  explicit Array(const Context& context, const Range& values, std::size_t width = 1)
      : Array(context, detail::shape_of_rows(std::size(values), width)) {
    write(values);
  }

  /// The same from a braced list.
  explicit Array(const Context& context, std::initializer_list<T> values, std::size_t width = 1)
      : Array(context, std::span(values), width) {}

  /// A view of the application's own buffer, which it retains.
  explicit Array(const Context& context, const cl::Buffer& buffer, const ViewLayout& layout)
      : array_(detail::borrow_array(detail::device_of(context), type, buffer, layout)) {}

  /// Runs an expression or a row reduction into new memory, converting as `cast` does.
  template <detail::Pending Work>
  Array(const Work& work)  // NOLINT(google-explicit-constructor): for `Array<float> c = a + b`
      : array_(detail::allocate_array(work.device(), type, work.shape())) {
    work.run_into(array_, {});
  }

  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&& other) noexcept : array_(std::exchange(other.array_, {})) {}

  /// Takes over the other's memory. To copy its elements instead, assign `cast<T>(other)`.
  Array& operator=(Array&& other) & noexcept {
    array_ = std::exchange(other.array_, {});
    return *this;
  }

  /// Runs an expression or a row reduction of this shape into this memory, which may be an operand's.
  template <detail::Pending Work>
  Array& operator=(const Work& work) {
    run(work, {});
    return *this;
  }

  /// Sets every element.
  template <detail::Element Scalar>
  Array& operator=(Scalar value) {
    const auto scalar = detail::as_expression<detail::computed_as(type)>(detail::convert_element<T>(value));
    detail::run_expression(array_, scalar.terms, shape(), {});
    return *this;
  }

  /// Assigns once the events of `wait_for` are complete, and returns an event that completes afterwards.
  template <detail::Pending Work>
  cl::Event assign(const Work& work, WaitList wait_for = {}) {
    cl::Event done;
    run(work, {wait_for.events(), &done});
    return done;
  }

  /// Copies `size()` values from the host, converting them to T, and waits.
  template <detail::ElementRange Range = std::initializer_list<T>>
  void write(const Range& values) {
    detail::write_array(array_, detail::elements_of(values));
  }

  /// Waits for the array, and copies it to `size()` values on the host, converting them.
  template <detail::WritableRange Range>
  void read(Range&& values) const {
    detail::read_array(array_, detail::writable_elements_of(values));
  }

  /// Waits for the array, and returns its elements row by row.
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size());
    read(values);
    return values;
  }

  /// A view of `count` rows from `first` on. Views share the memory, and keep it alive.
  [[nodiscard]] Array slice_rows(std::size_t first, std::size_t count) const {
    return Array{detail::slice_rows(array_, first, count)};
  }

  /// A view of `count` columns from `first` on.
  [[nodiscard]] Array slice_columns(std::size_t first, std::size_t count) const {
    return Array{detail::slice_columns(array_, first, count)};
  }

  /// A view of the same elements as rows of `new_width`. There must be no gaps between the rows.
  [[nodiscard]] Array reshape(std::size_t new_width) const {
    return Array{detail::reshape(array_, new_width)};
  }

  [[nodiscard]] Shape shape() const { return array_.shape(); }
  [[nodiscard]] std::size_t rows() const { return array_.view.rows; }
  [[nodiscard]] std::size_t width() const { return array_.view.width; }
  [[nodiscard]] std::size_t size() const { return array_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// For the application's own kernels: an element is at `offset() + row * stride() + column` of `buffer()`.
  [[nodiscard]] const cl::Buffer& buffer() const { return array_.buffer(); }
  [[nodiscard]] std::size_t offset() const { return array_.view.offset; }
  [[nodiscard]] std::size_t stride() const { return array_.view.stride; }

 private:
  friend const detail::ArrayRef& detail::ref_of<T>(const Array& array);

  static constexpr ElementType type = detail::element_type_of<T>();

  explicit Array(detail::ArrayRef array) : array_(std::move(array)) {}

  template <class Work>
  void run(const Work& work, detail::Order order) {
    if (!array_.storage) array_ = detail::allocate_array(work.device(), type, work.shape());
    work.run_into(array_, order);
  }

  detail::ArrayRef array_;
};

template <detail::Pending Work>
Array(const Work&) -> Array<typename Work::value_type>;

template <detail::ElementRange Range>
Array(const Context&, const Range&, std::size_t = 1) -> Array<detail::ElementOf<Range>>;

}  // namespace lamina
