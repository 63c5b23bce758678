#include <exception>
#include <new>
#include <string>

#include "boundary.hpp"

namespace lamina::c {
namespace {

thread_local std::string stored_message;
thread_local const char* last_message = "";

lamina_status fail(lamina_status status, const char* message) noexcept {
  try {
    stored_message = message;
    last_message = stored_message.c_str();
  } catch (const std::bad_alloc&) {
    last_message = "the host is out of memory; free some";
  }
  return status;
}

}  // namespace

lamina_status status_of_exception() noexcept try { throw; } catch (const ArgumentError& error) {
  return fail(LAMINA_ARGUMENT_ERROR, error.what());
} catch (const ModelError& error) {
  return fail(LAMINA_MODEL_ERROR, error.what());
} catch (const BuildError& error) {
  return fail(LAMINA_BUILD_ERROR, error.what());
} catch (const MemoryError& error) {
  return fail(LAMINA_MEMORY_ERROR, error.what());
} catch (const DeviceError& error) {
  return fail(LAMINA_DEVICE_ERROR, error.what());
} catch (const std::bad_alloc&) {
  return fail(LAMINA_MEMORY_ERROR, "the host is out of memory; free some");
} catch (const std::exception& error) {
  return fail(LAMINA_OTHER_ERROR, error.what());
} catch (...) {
  return fail(LAMINA_OTHER_ERROR,
              "the OpenCL driver threw an exception; update it, or choose another device");
}

}  // namespace lamina::c

const char* lamina_last_message() { return lamina::c::last_message; }
