#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "pyopencl.hpp"

namespace lamina::python {

Context context_of(const DeviceChoice& device) {
  if (const auto* context = std::get_if<Context>(&device)) return *context;
  return without_gil([&] {
    if (const auto* index = std::get_if<std::int64_t>(&device)) return Context{*index};
    if (const auto* name = std::get_if<std::string>(&device)) return Context{*name};
    return Context{};
  });
}

static void make_context(Context* self, nb::handle device, bool portable,
                         std::optional<std::filesystem::path> cache_dir) {
  const ContextOptions options{.portable = portable, .cache_dir = std::move(cache_dir)};
  if (nb::hasattr(device, "int_ptr")) {
    new (self) Context{from_pyopencl<cl::CommandQueue>(device, "CommandQueue"), options};
  } else {
    const std::string wanted = device.is_none() ? "" : nb::str(device).c_str();
    without_gil([&] { new (self) Context{wanted, options}; });
  }
}

static void bind_device_info(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo", "What an OpenCL device says about itself. Sizes are in bytes.")
      .def_ro("name", &DeviceInfo::name)
      .def_ro("vendor", &DeviceInfo::vendor)
      .def_ro("platform", &DeviceInfo::platform)
      .def_ro("version", &DeviceInfo::version)
      .def_ro("driver", &DeviceInfo::driver)
      .def_prop_ro("kind", [](const DeviceInfo& self) { return name_of(self.kind); })
      .def_ro("compute_units", &DeviceInfo::compute_units)
      .def_ro("memory", &DeviceInfo::memory)
      .def_ro("has_double", &DeviceInfo::has_double)
      .def("__repr__",
           [](const DeviceInfo& self) { return cat('<', name_of(self.kind), ' ', self.name, '>'); });
}

void bind_context(nb::module_& module) {
  bind_device_info(module);
  module.def("devices", devices, WithoutGil(), "Every OpenCL device, in the order of their indices.");

  nb::class_<Context>(module, "Context", "A device, a queue and a cache of built programs.")
      .def("__init__", make_context, "device"_a = nb::none(), nb::kw_only(), "portable"_a = false,
           "cache_dir"_a = nb::none(),
           nb::sig("def __init__(self, device: int | str | pyopencl.CommandQueue | None = None, *, "
                   "portable: bool = False, cache_dir: str | os.PathLike[str] | None = None) -> None"),
           "On an index, 'gpu', 'cpu', part of a name, or your own queue; by default on the best device.")
      .def_prop_ro("device", &Context::device)
      .def_prop_ro(
          "queue", [](const Context& self) { return to_pyopencl(self.queue(), "CommandQueue"); },
          nb::sig("def queue(self) -> pyopencl.CommandQueue"))
      .def("finish", &Context::finish, WithoutGil(), "Waits for everything in the queue.");
}

}  // namespace lamina::python
