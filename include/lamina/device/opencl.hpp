// The one place that includes OpenCL.
//
// lamina calls the C API and checks each status itself; `cl::` types only own handles. Their methods change
// with the application's CL_HPP_ENABLE_EXCEPTIONS, which may differ between the files of one program.
#pragma once

#ifndef CL_HPP_TARGET_OPENCL_VERSION
#if defined(CL_TARGET_OPENCL_VERSION)
#define CL_HPP_TARGET_OPENCL_VERSION CL_TARGET_OPENCL_VERSION
#elif defined(__APPLE__)
#define CL_HPP_TARGET_OPENCL_VERSION 120
#else
#define CL_HPP_TARGET_OPENCL_VERSION 300
#endif
#endif
// CLHPP 2023.02 does not compile with a minimum of 120 under a target of 200 or more.
#if !defined(CL_HPP_MINIMUM_OPENCL_VERSION) && CL_HPP_TARGET_OPENCL_VERSION < 200
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif

#include <CL/opencl.hpp>

#include <cstddef>
#include <string>
#include <string_view>

#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina::detail {

/// The name of a status and what a user can do about it.
constexpr std::string_view explain_status(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      return "the device is out of memory; free some, or use a smaller model, batch or workspace";
    case CL_OUT_OF_HOST_MEMORY:
      return "the host is out of memory; free some";
    case CL_OUT_OF_RESOURCES:
      return "the device ran out of resources or was reset; free some memory, or make a new Context";
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_COMPILER_NOT_AVAILABLE:
      return "the device or its compiler is not available; choose another device";
    case CL_INVALID_CONTEXT:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_INVALID_MEM_OBJECT:
    case CL_INVALID_EVENT:
    case CL_INVALID_EVENT_WAIT_LIST:
      return "a queue, buffer or event is empty or of another OpenCL context; pass objects of this Context";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "an earlier command failed; check the events that this call waits for";
    default:
      return "the driver refused it; update the driver, or choose another device with LAMINA_DEVICE";
  }
}

[[noreturn]] inline void throw_status(cl_int status, std::string_view call) {
  const std::string message = cat(call, " failed with OpenCL status ", status, ": ", explain_status(status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE ||
      status == CL_OUT_OF_HOST_MEMORY) {
    throw MemoryError(message, status);
  }
  throw DeviceError(message, status);
}

inline void check(cl_int status, std::string_view call) {
  if (status != CL_SUCCESS) throw_status(status, call);
}

/// Calls a clCreate function, whose last parameter receives the status, and hands the result to an Owner.
template <class Owner, class Create, class... Arguments>
Owner create(std::string_view call, Create function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owner owner{function(arguments..., &status)};
  check(status, call);
  return owner;
}

/// A fixed-size property from a clGet…Info function. `keys` are its leading arguments.
template <class T, class GetInfo, class... Keys>
T query(GetInfo get_info, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  check(get_info(keys..., sizeof(T), &value, nullptr), "an OpenCL query");
  return value;
}

template <class GetInfo, class... Keys>
std::string query_text(GetInfo get_info, Keys... keys) {
  std::size_t size = 0;
  check(get_info(keys..., 0, nullptr, &size), "an OpenCL query");
  std::string text(size, '\0');
  check(get_info(keys..., size, text.data(), nullptr), "an OpenCL query");
  text.erase(text.find_last_not_of(std::string_view{" \n\0", 3}) + 1);
  return text;
}

}  // namespace lamina::detail
