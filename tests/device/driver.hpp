// A layer between lamina and the OpenCL driver. It counts calls and live objects, fails a chosen call, and
// reports other limits than the device's own. Every file of this program includes it before anything else.
#pragma once

#ifdef __OPENCL_CL_H
#error "include driver.hpp before OpenCL's and lamina's headers"
#endif

// The oldest version that lamina supports, which no other test program compiles it for.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace lamina::test {

/// What the driver does differently from the real one.
struct Pretence {
  /// The bytes to answer with, by the key of any clGet…Info function.
  std::map<cl_uint, std::string> answers = {};
  /// Launches of larger work-groups fail.
  std::size_t largest_group = SIZE_MAX;
  /// Every call of these functions fails with that status.
  std::map<std::string_view, cl_int> refusals = {};
  /// The call with this number fails, counting from 1.
  std::size_t failing_call = 0;
  cl_int failure = CL_OUT_OF_RESOURCES;
  /// Sees each program's source, and may change it.
  std::function<void(std::string&)> compiler = {};

  template <class Value>
  Pretence& answer(cl_uint key, const Value& value) {
    answers[key].assign(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }
};

/// What the driver has seen.
struct Record {
  std::map<std::string_view, std::size_t> calls;
  /// Calls that could have been the failing one.
  std::size_t fallible_calls = 0;
  /// The name of the call that was made to fail, once it has been.
  std::string_view failed;
  /// The queues that were given a transfer, which the host has not waited for since.
  std::set<cl_command_queue> transferring;
};

struct Driver {
  std::mutex mutex;
  Pretence pretence;
  Record record;
  std::map<const void*, std::size_t> references;
};

/// It is never destroyed, because global Networks release their objects last.
inline Driver& driver() {
  static auto* const only = new Driver;
  return *only;
}

/// Allocations by this thread, other than the driver's and this layer's. allocations.cpp counts them.
inline thread_local std::size_t allocations = 0;

inline std::size_t live_objects() { return driver().references.size(); }

/// Starts a new Record under a Pretence, which ends with the scope.
class Watch {
 public:
  explicit Watch(Pretence pretence = {}) {
    driver().pretence = std::move(pretence);
    driver().record = {};
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { driver().pretence = {}; }

  /// Calls so far of the functions whose names start with `prefix`.
  [[nodiscard]] std::size_t calls(std::string_view prefix) const {
    std::size_t total = 0;
    for (const auto& [name, count] : record_->calls) total += name.starts_with(prefix) ? count : 0;
    return total;
  }

  Record* operator->() const { return record_; }

 private:
  Record* record_ = &driver().record;
};

/// A string literal as a template argument.
template <std::size_t size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[size]) { std::copy_n(name, size, letters); }
  char letters[size]{};
};

template <FunctionName text, auto function>
class Watched;

template <FunctionName text, class Result, class... Arguments, Result(CL_API_CALL* function)(Arguments...)>
class Watched<text, function> {
 public:
  static Result CL_API_CALL call(Arguments... arguments) {
    const std::size_t allocations_before = allocations;
    const Result result = forward({arguments...});
    allocations = allocations_before;
    return result;
  }

 private:
  using Call = std::tuple<Arguments...>;
  static constexpr std::string_view name{text.letters};
  static constexpr std::size_t last = sizeof...(Arguments) - 1;
  static constexpr bool counts_references = name.starts_with("clRetain") || name.starts_with("clRelease");

  static Result forward(const Call& call) {
    if constexpr (name.starts_with("clGet") && name.ends_with("Info")) {
      if (const std::string* answer = answer_to(call)) return reply(call, *answer);
    }
    if (const cl_int status = admit(call); status != CL_SUCCESS) return fail(call, status);
    const Result result = call_driver(call);
    observe(call, result);
    return result;
  }

  static Result call_driver(const Call& call) {
    if constexpr (name == "clCreateProgramWithSource") {
      std::string source = *std::get<2>(call);
      if (driver().pretence.compiler) driver().pretence.compiler(source);
      const char* start = source.c_str();
      return function(std::get<0>(call), 1, &start, nullptr, std::get<last>(call));
    } else {
      return std::apply(function, call);
    }
  }

  static const std::string* answer_to(const Call& call) {
    const auto found = driver().pretence.answers.find(std::get<last - 3>(call));
    return found == driver().pretence.answers.end() ? nullptr : &found->second;
  }

  static cl_int reply(const Call& call, const std::string& answer) {
    if (std::size_t* size = std::get<last>(call)) *size = answer.size();
    if (std::get<last - 1>(call) == nullptr) return CL_SUCCESS;
    if (std::get<last - 2>(call) < answer.size()) return CL_INVALID_VALUE;
    std::memcpy(std::get<last - 1>(call), answer.data(), answer.size());
    return CL_SUCCESS;
  }

  /// The status to fail with, if the call is not to reach the driver.
  static cl_int admit(const Call& call) {
    const std::lock_guard lock{driver().mutex};
    Record& record = driver().record;
    const Pretence& pretence = driver().pretence;
    ++record.calls[name];
    if constexpr (counts_references) {
      // Before the release, since another thread may get the same handle straight after it.
      count_reference(std::get<0>(call), name.starts_with("clRetain"));
      return CL_SUCCESS;
    }
    if constexpr (name == "clEnqueueNDRangeKernel") {
      // Some drivers accept an empty launch or several dimensions, and others don't.
      if (std::get<2>(call) != 1 || *std::get<4>(call) == 0) return CL_INVALID_GLOBAL_WORK_SIZE;
      if (*std::get<5>(call) > pretence.largest_group) return CL_INVALID_WORK_GROUP_SIZE;
    }
    if (pretence.refusals.contains(name)) return pretence.refusals.at(name);
    if (++record.fallible_calls != pretence.failing_call) return CL_SUCCESS;
    record.failed = name;
    return pretence.failure;
  }

  static void count_reference(const void* object, bool is_retain) {
    // Objects that an extension function made are unknown here.
    const auto found = driver().references.find(object);
    if (found == driver().references.end()) return;
    if ((is_retain ? ++found->second : --found->second) == 0) driver().references.erase(found);
  }

  static Result fail([[maybe_unused]] const Call& call, cl_int status) {
    if constexpr (std::is_pointer_v<Result>) {
      if (cl_int* place = std::get<last>(call)) *place = status;
      return nullptr;
    } else {
      return status;
    }
  }

  static void observe([[maybe_unused]] const Call& call, [[maybe_unused]] Result result) {
    const std::lock_guard lock{driver().mutex};
    std::set<cl_command_queue>& transferring = driver().record.transferring;
    if constexpr (name.starts_with("clCreate")) {
      if (result != nullptr) driver().references[result] = 1;
    } else if constexpr (name.starts_with("clEnqueue")) {
      const cl_event* event = std::get<cl_event*>(call);
      if (event != nullptr && *event != nullptr) driver().references[*event] = 1;
    }
    if constexpr (name.starts_with("clEnqueueRead") || name.starts_with("clEnqueueWrite")) {
      transferring.insert(std::get<0>(call));
      if (std::get<2>(call) == CL_TRUE) transferring.erase(std::get<0>(call));
    } else if constexpr (name == "clFinish") {
      transferring.erase(std::get<0>(call));
    }
  }
};

}  // namespace lamina::test

// From here on, lamina and CLHPP reach these functions through the layer. A macro's own name is not expanded
// again, so inside it the name still means the real function.
// clang-format off
#define LAMINA_WATCHED(function) lamina::test::Watched<#function, &::function>::call
#define clBuildProgram LAMINA_WATCHED(clBuildProgram)
#define clCreateBuffer LAMINA_WATCHED(clCreateBuffer)
#define clCreateCommandQueue LAMINA_WATCHED(clCreateCommandQueue)
#define clCreateContext LAMINA_WATCHED(clCreateContext)
#define clCreateKernel LAMINA_WATCHED(clCreateKernel)
#define clCreateProgramWithBinary LAMINA_WATCHED(clCreateProgramWithBinary)
#define clCreateProgramWithSource LAMINA_WATCHED(clCreateProgramWithSource)
#define clEnqueueCopyBuffer LAMINA_WATCHED(clEnqueueCopyBuffer)
#define clEnqueueFillBuffer LAMINA_WATCHED(clEnqueueFillBuffer)
#define clEnqueueMapBuffer LAMINA_WATCHED(clEnqueueMapBuffer)
#define clEnqueueMarkerWithWaitList LAMINA_WATCHED(clEnqueueMarkerWithWaitList)
#define clEnqueueNDRangeKernel LAMINA_WATCHED(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer LAMINA_WATCHED(clEnqueueReadBuffer)
#define clEnqueueReadBufferRect LAMINA_WATCHED(clEnqueueReadBufferRect)
#define clEnqueueUnmapMemObject LAMINA_WATCHED(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer LAMINA_WATCHED(clEnqueueWriteBuffer)
#define clEnqueueWriteBufferRect LAMINA_WATCHED(clEnqueueWriteBufferRect)
#define clFinish LAMINA_WATCHED(clFinish)
#define clFlush LAMINA_WATCHED(clFlush)
#define clGetCommandQueueInfo LAMINA_WATCHED(clGetCommandQueueInfo)
#define clGetDeviceIDs LAMINA_WATCHED(clGetDeviceIDs)
#define clGetDeviceInfo LAMINA_WATCHED(clGetDeviceInfo)
#define clGetEventInfo LAMINA_WATCHED(clGetEventInfo)
#define clGetEventProfilingInfo LAMINA_WATCHED(clGetEventProfilingInfo)
#define clGetKernelWorkGroupInfo LAMINA_WATCHED(clGetKernelWorkGroupInfo)
#define clGetMemObjectInfo LAMINA_WATCHED(clGetMemObjectInfo)
#define clGetPlatformIDs LAMINA_WATCHED(clGetPlatformIDs)
#define clGetPlatformInfo LAMINA_WATCHED(clGetPlatformInfo)
#define clGetProgramBuildInfo LAMINA_WATCHED(clGetProgramBuildInfo)
#define clGetProgramInfo LAMINA_WATCHED(clGetProgramInfo)
#define clReleaseCommandQueue LAMINA_WATCHED(clReleaseCommandQueue)
#define clReleaseContext LAMINA_WATCHED(clReleaseContext)
#define clReleaseEvent LAMINA_WATCHED(clReleaseEvent)
#define clReleaseKernel LAMINA_WATCHED(clReleaseKernel)
#define clReleaseMemObject LAMINA_WATCHED(clReleaseMemObject)
#define clReleaseProgram LAMINA_WATCHED(clReleaseProgram)
#define clRetainCommandQueue LAMINA_WATCHED(clRetainCommandQueue)
#define clRetainContext LAMINA_WATCHED(clRetainContext)
#define clRetainEvent LAMINA_WATCHED(clRetainEvent)
#define clRetainKernel LAMINA_WATCHED(clRetainKernel)
#define clRetainMemObject LAMINA_WATCHED(clRetainMemObject)
#define clRetainProgram LAMINA_WATCHED(clRetainProgram)
#define clSetKernelArg LAMINA_WATCHED(clSetKernelArg)
#define clWaitForEvents LAMINA_WATCHED(clWaitForEvents)
// clang-format on

#include "support/device.hpp"
