#pragma once

#include <stdexcept>
#include <string>

namespace lamina {

/// The base of every failure. The message names the bad value and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Data or an option that does not fit the call: a wrong length, an unknown name, an index out of range.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A model that is malformed, or that uses something lamina does not run.
class ModelError : public Error {
 public:
  using Error::Error;
};

/// No suitable device, or a failed OpenCL call.
class DeviceError : public Error {
 public:
  explicit DeviceError(const std::string& message, int code = 0) : Error(message), code_(code) {}

  /// The OpenCL status, or 0 where no call failed.
  [[nodiscard]] int code() const noexcept { return code_; }

 private:
  int code_;
};

/// The device's compiler refused a kernel. The message ends with the build log.
class BuildError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The device has too little memory for the request.
class MemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace lamina
