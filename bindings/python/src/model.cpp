#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host_call.hpp"

namespace lamina::python {

using OnnxSource = std::variant<nb::bytes, std::filesystem::path>;

static Model load(const OnnxSource& source, std::vector<std::string> outputs, InputShapes shapes) {
  const OnnxOptions options{.outputs = std::move(outputs), .shapes = std::move(shapes)};
  if (const auto* path = std::get_if<std::filesystem::path>(&source))
    return without_gil([&] { return load_onnx(*path, options); });
  const auto& file = std::get<nb::bytes>(source);
  const std::span bytes{static_cast<const std::byte*>(file.data()), file.size()};
  return without_gil([&] { return load_onnx(bytes, options); });
}

Model model_of(const ModelSource& source) {
  if (const auto* model = std::get_if<Model>(&source)) return *model;
  if (const auto* bytes = std::get_if<nb::bytes>(&source)) return load(*bytes, {}, {});
  return load(std::get<std::filesystem::path>(source), {}, {});
}

static Activation activation_named(std::string_view name) {
  using enum Activation;
  return named<Activation>(name, "activation",
                           {{"identity", identity},
                            {"tanh", tanh},
                            {"sigmoid", sigmoid},
                            {"relu", relu},
                            {"elu", elu},
                            {"gelu", gelu},
                            {"silu", silu},
                            {"softplus", softplus},
                            {"softmax", softmax},
                            {"log_softmax", log_softmax}});
}

/// A Model never changes in Python, so other threads may read it without the interpreter's lock.
static Model with_dense(Model model, nb::handle weights, nb::handle bias, std::string_view activation) {
  const ReadArray matrix = numbers_of(weights, "weights");
  const std::size_t outputs = matrix.rows(model.output_width(), "weights");
  const Numbers biases = bias.is_none() ? Numbers{} : Numbers{numbers_of(bias, "bias").elements()};
  model.dense(outputs, Numbers{matrix.elements()}, biases, activation_named(activation));
  return model;
}

static nb::object run_reference(const Model& model, nb::handle x) {
  return HostCall{model, ElementType::float64, x, nb::none()}.run(
      [&](const auto& inputs, const auto& outputs) { reference(model, inputs, outputs); });
}

static void bind_port(nb::module_& module) {
  nb::class_<Port>(module, "Port", "An input or an output of a model.")
      .def_ro("name", &Port::name)
      .def_ro("width", &Port::width, "Elements in one row.")
      .def_prop_ro(
          "dtype", [](const Port& self) { return dtype_of(self.type); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_ro("shape", &Port::shape, "The axes of a row that are longer than 1, if a file declares them.")
      .def_ro("labels", &Port::labels, "For text: the classes or the categories.")
      .def_ro("columns", &Port::columns, "A name for each column, or none.")
      .def("__repr__", [](const Port& self) {
        return cat('<', self.name, ": ", self.width, ' ', name_of(self.type), '>');
      });
}

void bind_model(nb::module_& module) {
  bind_port(module);
  nb::class_<Model>(module, "Model", "A network as host data. It never changes.")
      .def(nb::init<std::size_t>(), "input_width"_a, "The start of a chain of layers.")
      .def("dense", with_dense, "weights"_a, "bias"_a = nb::none(), "activation"_a = "identity",
           nb::sig(
               "def dense(self, weights: numpy.typing.ArrayLike, bias: numpy.typing.ArrayLike | None = None, "
               "activation: str = 'identity') -> Model"),
           "This chain with one more layer. The weights have the shape (outputs, inputs).")
      .def_prop_ro("inputs", &Model::inputs, nb::rv_policy::copy)
      .def_prop_ro("outputs", &Model::outputs, nb::rv_policy::copy)
      .def_prop_ro(
          "precision", [](const Model& self) { return dtype_of(self.precision()); },
          nb::sig("def precision(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro("parameter_count", &Model::parameter_count);

  module.def("load_onnx", load, "file"_a, nb::kw_only(), "outputs"_a = nb::tuple(), "shapes"_a = nb::dict(),
             "Reads a file or its bytes. `outputs` are those to compute, and `shapes` fixes free lengths.");
  module.def("save_onnx", save_onnx, "model"_a, "path"_a, WithoutGil(),
             "Writes the model. A failure leaves an existing file as it was.");
  module.def(
      "reference", run_reference, "model"_a, "x"_a,
      nb::sig("def reference(model: Model, x: numpy.typing.ArrayLike | dict[str, typing.Any]) -> typing.Any"),
      "As Network.run, but on the CPU, in double and without OpenCL: the right answer.");
  module.def(
      "random_model",
      [](const std::vector<std::size_t>& widths, std::string_view hidden, std::string_view output,
         std::uint64_t seed) {
        return random_model(widths, {activation_named(hidden), activation_named(output), seed});
      },
      "widths"_a, nb::kw_only(), "hidden"_a = "tanh", "output"_a = "identity", "seed"_a = 0,
      "A chain of layers to train, from the input's width to the output's.");
  module.def(
      "input_gradient",
      [](const Model& model, bool of_sum, const std::string& prefix) {
        return input_gradient(model, {.of_sum = of_sum, .prefix = prefix});
      },
      "model"_a, nb::kw_only(), "of_sum"_a = false, "prefix"_a = "d_",
      "The model with a vector-Jacobian product: an input d_NAME for each output, and an output for each "
      "input.");
}

}  // namespace lamina::python
