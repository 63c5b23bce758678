#include <cstddef>
#include <utility>

#include "numpy.hpp"
#include "pyopencl.hpp"

namespace lamina::python {

using RowsAndWidth = std::pair<std::size_t, std::size_t>;

static void write_values(AnyArray& self, const ReadArray& values) {
  if (!self.empty()) static_cast<void>(values.rows(self.width(), "values"));
  without_gil([&] { self.write_elements(values.elements()); });
}

static void upload(AnyArray* self, const Context& context, nb::handle values, nb::handle dtype) {
  const ReadArray host = numbers_of(values, "values");
  Shape shape{host.array.ndim() == 0 ? 1 : host.array.shape(0), 1};
  for (std::size_t axis = 1; axis < host.array.ndim(); ++axis) shape.width *= host.array.shape(axis);
  const ElementType own_type = host.type == ElementType::boolean ? ElementType::uint8 : host.type;
  AnyArray array{context, dtype.is_none() ? own_type : element_type(dtype), shape};
  write_values(array, host);
  new (self) AnyArray{std::move(array)};
}

static nb::object download(const AnyArray& self) {
  nb::object array = empty_array(nb::make_tuple(self.rows(), self.width()), self.type());
  const WriteArray memory = write_array(array, "the result");
  without_gil([&] { self.read_elements(memory.elements()); });
  return array;
}

static AnyArray view_of_buffer(const Context& context, nb::handle buffer, nb::handle dtype,
                               RowsAndWidth shape, std::size_t offset, std::size_t stride) {
  return AnyArray{context,
                  element_type(dtype),
                  from_pyopencl<cl::Buffer>(buffer, "Buffer"),
                  {shape.first, shape.second, offset, stride}};
}

void bind_array(nb::module_& module) {
  nb::class_<AnyArray>(module, "Array", "Rows in device memory.")
      .def("__init__", upload, "context"_a, "values"_a, "dtype"_a = nb::none(),
           nb::sig("def __init__(self, context: Context, values: numpy.typing.ArrayLike, "
                   "dtype: numpy.typing.DTypeLike | None = None) -> None"),
           "A copy of `values`, whose first axis counts the rows.")
      .def_static(
          "empty",
          [](const Context& context, nb::handle dtype, RowsAndWidth shape) {
            return AnyArray{context, element_type(dtype), {shape.first, shape.second}};
          },
          "context"_a, "dtype"_a, "shape"_a,
          nb::sig(
              "def empty(context: Context, dtype: numpy.typing.DTypeLike, shape: tuple[int, int]) -> Array"),
          "New memory, with unspecified contents.")
      .def_static(
          "view", view_of_buffer, "context"_a, "buffer"_a, "dtype"_a, "shape"_a, "offset"_a = 0,
          "stride"_a = 0,
          nb::sig("def view(context: Context, buffer: pyopencl.Buffer, dtype: numpy.typing.DTypeLike, "
                  "shape: tuple[int, int], offset: int = 0, stride: int = 0) -> Array"),
          "A view of your own buffer. The offset and the stride count elements.")
      .def("numpy", download, nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
           "Waits for the array, and copies it to the host.")
      .def(
          "write",
          [](AnyArray& self, nb::handle values) { write_values(self, numbers_of(values, "values")); },
          "values"_a, nb::sig("def write(self, values: numpy.typing.ArrayLike) -> None"),
          "Copies as many values from the host, and waits.")
      .def_prop_ro("shape",
                   [](const AnyArray& self) {
                     return RowsAndWidth{self.rows(), self.width()};
                   })
      .def_prop_ro(
          "dtype", [](const AnyArray& self) { return dtype_of(self.type()); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro(
          "buffer", [](const AnyArray& self) { return to_pyopencl(self.buffer(), "Buffer"); },
          nb::sig("def buffer(self) -> pyopencl.Buffer"));
}

}  // namespace lamina::python
