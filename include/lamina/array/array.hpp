#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <lamina/array/any_array.hpp>
#include <lamina/array/expression.hpp>
#include <lamina/device/wait_list.hpp>

namespace lamina {

/// `rows × width` elements in device memory. Work on arrays is enqueued, and runs in the order given; only
/// copies to and from the host wait. T is float, double, half, or an integer of 8 to 64 bits.
template <detail::ArrayElement T>
class Array : public AnyArray {
 public:
  using value_type = T;

  /// An array of no Context. The first expression that is assigned to it gives it memory.
  Array() = default;

  /// New memory, with unspecified contents.
  explicit Array(const Context& context, Shape shape) : AnyArray(context, element_type, shape) {}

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
      : AnyArray(context, element_type, buffer, layout) {}

  /// Runs an expression or a row reduction into new memory, converting as `cast` does.
  template <detail::Pending Work>
  Array(const Work& work)  // NOLINT(google-explicit-constructor): for `Array<float> c = a + b`
      : AnyArray(detail::allocate_array(work.device(), element_type, work.shape())) {
    work.run_into(array_, {});
  }

  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&& other) noexcept = default;

  /// Takes over the other's memory. To copy its elements instead, assign `cast<T>(other)`.
  Array& operator=(Array&& other) & noexcept = default;

  /// Runs an expression or a row reduction of this shape into this memory, which may be an operand's.
  template <detail::Pending Work>
  Array& operator=(const Work& work) {
    run(work, {});
    return *this;
  }

  /// Sets every element.
  template <detail::Element Scalar>
  Array& operator=(Scalar value) {
    const auto scalar =
        detail::as_expression<detail::computed_as(element_type)>(detail::convert_element<T>(value));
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
    write_elements(elements_of(values));
  }

  /// Waits for the array, and copies it to `size()` values on the host, converting them.
  template <detail::WritableRange Range>
  void read(Range&& values) const {
    read_elements(writable_elements_of(values));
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

 private:
  static constexpr ElementType element_type = detail::element_type_of<T>();

  explicit Array(detail::ArrayRef array) : AnyArray(std::move(array)) {}

  template <class Work>
  void run(const Work& work, detail::Order order) {
    if (!array_.storage) array_ = detail::allocate_array(work.device(), element_type, work.shape());
    work.run_into(array_, order);
  }
};

template <detail::Pending Work>
Array(const Work&) -> Array<typename Work::value_type>;

template <detail::ElementRange Range>
Array(const Context&, const Range&, std::size_t = 1) -> Array<detail::ElementOf<Range>>;

}  // namespace lamina
