#include "module.hpp"

#include <cstring>
#include <exception>

namespace lamina::python {

static const char* class_of(const Error& error) {
  if (dynamic_cast<const ArgumentError*>(&error)) return "ArgumentError";
  if (dynamic_cast<const ModelError*>(&error)) return "ModelError";
  if (dynamic_cast<const BuildError*>(&error)) return "BuildError";
  if (dynamic_cast<const MemoryError*>(&error)) return "MemoryError";
  if (dynamic_cast<const DeviceError*>(&error)) return "DeviceError";
  return dynamic_cast<const DivergenceError*>(&error) ? "DivergenceError" : "Error";
}

static void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  // A path, or a name from a damaged file, need not be UTF-8.
  const nb::object message =
      nb::bytes(error.what(), std::strlen(error.what())).attr("decode")("utf-8", "backslashreplace");
  PyErr_SetObject(imported("lamina._errors", class_of(error)).ptr(), message.ptr());
}

}  // namespace lamina::python

NB_MODULE(_core, module) {
  using namespace lamina::python;
  nb::register_exception_translator(translate);
  module.attr("__version__") = LAMINA_VERSION;
  bind_context(module);
  bind_model(module);
  bind_array(module);
  bind_network(module);
  bind_trainer(module);
}
