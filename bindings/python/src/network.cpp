#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "host_call.hpp"
#include "pyopencl.hpp"

namespace lamina::python {

struct BoundNetwork {
  Context context;
  AnyNetwork network;
};

static void make_network(BoundNetwork* self, const ModelSource& source, const DeviceChoice& device,
                         nb::handle precision, std::size_t rows, bool fast, std::size_t workspace_limit,
                         double tune_seconds, bool resident) {
  const Model model = model_of(source);
  const Context context = context_of(device);
  const ElementType type = precision.is_none() ? model.precision() : element_type(precision);
  const NetworkOptions options{.rows = rows,
                               .fast = fast,
                               .workspace_limit = workspace_limit,
                               .tune_seconds = tune_seconds,
                               .resident = resident};
  without_gil([&] { new (self) BoundNetwork{context, AnyNetwork{context, model, type, options}}; });
}

static nb::object run_on_host(BoundNetwork& self, nb::handle x, nb::handle out) {
  return HostCall{self.network, self.network.precision(), x, out}.run(
      [&](const auto& inputs, const auto& outputs) { self.network.run(inputs, outputs); });
}

/// The ArrayInputs or ArrayOutputs for arrays of lamina or of pyopencl.
template <class Named>
static std::vector<Named> device_tensors(const Context& context, const std::vector<Port>& ports,
                                         nb::handle given, std::string_view side) {
  std::vector<Named> tensors;
  for_each_port(ports, given, side, [&](const Port& port, nb::handle value) {
    nb::object array = nb::borrow(value);
    if (!nb::isinstance<AnyArray>(array))
      array = nb::type<AnyArray>().attr("view")(context,
                                                *imported("lamina._opencl", "layout_of")(value, port.name));
    tensors.emplace_back(port.name, nb::cast<AnyArray&>(array));
  });
  return tensors;
}

static nb::object submit(BoundNetwork& self, nb::handle x, nb::object out) {
  AnyNetwork& network = self.network;
  const auto inputs = device_tensors<ArrayInput>(self.context, network.inputs(), x, "input");
  if (out.is_none()) {
    const std::size_t rows = inputs.empty() ? 0 : inputs.front().array.shape().rows;
    out = make_outputs(network.outputs(), x, [&](const Port& port) {
      const ElementType type =
          port.type == ElementType::boolean ? ElementType::uint8 : result_type(port, network.precision());
      return nb::cast(AnyArray{self.context, type, {rows, port.width}});
    });
  }
  const auto outputs = device_tensors<ArrayOutput>(self.context, network.outputs(), out, "output");
  without_gil([&] { network.submit(inputs, outputs); });
  return out;
}

static nb::object enqueue(BoundNetwork& self, nb::handle x, nb::handle out, const nb::iterable& wait_for) {
  const auto inputs = device_tensors<ArrayInput>(self.context, self.network.inputs(), x, "input");
  const auto outputs = device_tensors<ArrayOutput>(self.context, self.network.outputs(), out, "output");
  std::vector<cl::Event> events;
  for (const nb::handle event : wait_for) events.push_back(from_pyopencl<cl::Event>(event, "Event"));
  return to_pyopencl(without_gil([&] { return self.network.enqueue(inputs, outputs, events); }), "Event");
}

static std::string describe(const PlanReport& plan) {
  std::vector<std::string> lines;
  for (const PlanStep& step : plan.steps) {
    lines.push_back(cat(step.work, ": ", step.kernel));
    if (step.microseconds > 0) lines.back() += cat(", ", static_cast<float>(step.microseconds), " us");
  }
  lines.insert(lines.end(), plan.notes.begin(), plan.notes.end());
  return detail::join(lines, "\n");
}

static void bind_reports(nb::module_& module) {
  nb::class_<PlanStep>(module, "PlanStep", "One part of a network, and how it runs.")
      .def_ro("work", &PlanStep::work)
      .def_ro("kernel", &PlanStep::kernel)
      .def_ro("vendor", &PlanStep::vendor, "Whether the kernel goes beyond the OpenCL specification.")
      .def_ro("launches", &PlanStep::launches)
      .def_ro("microseconds", &PlanStep::microseconds, "Only Network.profile fills it in.");
  nb::class_<PlanReport>(module, "PlanReport", "How a Network runs a number of rows.")
      .def_ro("steps", &PlanReport::steps)
      .def_ro("notes", &PlanReport::notes, "Why a faster way was passed over, if one was.")
      .def_prop_ro("transfer", [](const PlanReport& self) { return name_of(self.transfer); })
      .def_prop_ro("launches", &PlanReport::launches)
      .def("__repr__", describe);
  nb::class_<TuningReport>(module, "TuningReport",
                           "What Network.tune did. Times are for one pass on the device.")
      .def_ro("tried", &TuningReport::tried)
      .def_ro("rejected", &TuningReport::rejected)
      .def_ro("microseconds_before", &TuningReport::microseconds_before)
      .def_ro("microseconds_after", &TuningReport::microseconds_after);
}

void bind_network(nb::module_& module) {
  using Self = BoundNetwork;
  bind_reports(module);
  nb::class_<Self>(module, "Network", "A model on a device. Calls from several threads take turns.")
      .def("__init__", make_network, "model"_a, "device"_a = nb::none(), nb::kw_only(),
           "precision"_a = nb::none(), "rows"_a = 1, "fast"_a = false, "workspace_limit"_a = 0,
           "tune_seconds"_a = 0.0, "resident"_a = false,
           nb::sig("def __init__(self, model: Model | bytes | str | os.PathLike[str], "
                   "device: Context | int | str | None = None, *, precision: numpy.typing.DTypeLike | None = "
                   "None, "
                   "rows: int = 1, fast: bool = False, workspace_limit: int = 0, tune_seconds: float = 0.0, "
                   "resident: bool = False) -> None"),
           "Uploads the weights of a Model or an ONNX file, and builds the kernels for `rows` rows.")
      .def("run", run_on_host, "x"_a, "out"_a = nb::none(),
           nb::sig(
               "def run(self, x: numpy.typing.ArrayLike | dict[str, typing.Any], "
               "out: numpy.typing.NDArray[typing.Any] | dict[str, typing.Any] | None = None) -> typing.Any"),
           "Runs rows in host memory. It returns an array, or a dict if `x` is one or there are several "
           "outputs.")
      .def("submit", submit, "x"_a, "out"_a = nb::none(),
           nb::sig("def submit(self, x: Array | pyopencl.array.Array | dict[str, typing.Any], "
                   "out: Array | pyopencl.array.Array | dict[str, typing.Any] | None = None) -> typing.Any"),
           "As run, from device memory to device memory. The host does not wait.")
      .def("enqueue", enqueue, "x"_a, "out"_a, "wait_for"_a = nb::tuple(),
           nb::sig("def enqueue(self, x: Array | pyopencl.array.Array | dict[str, typing.Any], "
                   "out: Array | pyopencl.array.Array | dict[str, typing.Any], "
                   "wait_for: collections.abc.Iterable[pyopencl.Event] = ()) -> pyopencl.Event"),
           "As submit, after the events of `wait_for`. It returns an event that completes afterwards.")
      .def(
          "update", [](Self& self, const Model& model) { self.network.update(model); }, "model"_a,
          WithoutGil(), "Takes the weights of a model of the same shapes.")
      .def(
          "clone",
          [](const Self& self) {
            return Self{self.context, self.network.clone()};
          },
          WithoutGil(), "A Network that shares these weights, and runs side by side with this one.")
      .def(
          "plan", [](Self& self, std::size_t rows) { return self.network.plan(rows); }, "rows"_a = 1,
          WithoutGil(), "The kernels that run that many rows.")
      .def(
          "profile", [](Self& self, std::size_t rows) { return self.network.profile(rows); }, "rows"_a = 1,
          WithoutGil(), "As plan, with each step's time on the device.")
      .def(
          "tune",
          [](Self& self, std::size_t rows, double seconds) { return self.network.tune(rows, seconds); },
          "rows"_a, "seconds"_a, WithoutGil(),
          "Times other kernels, and keeps the fastest right ones in the cache.")
      .def_ro("context", &Self::context)
      .def_prop_ro("inputs", [](const Self& self) { return self.network.inputs(); })
      .def_prop_ro("outputs", [](const Self& self) { return self.network.outputs(); })
      .def_prop_ro(
          "precision", [](const Self& self) { return dtype_of(self.network.precision()); },
          nb::sig("def precision(self) -> numpy.dtype[typing.Any]"));
}

}  // namespace lamina::python
