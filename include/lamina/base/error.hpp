#pragma once

#include <stdexcept>
#include <string>

namespace lamina {

/// The base of every failure. The message names the bad value and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

 protected:
  /// For the kinds that derive virtually, and so cannot count on constructing this themselves.
  Error() : std::runtime_error("") {}
  void set_message(const std::string& message) { std::runtime_error::operator=(std::runtime_error{message}); }
};

/// Data or an option that does not fit the call: a wrong length, an unknown name, an index out of range.
class ArgumentError : public virtual Error {
 public:
  explicit ArgumentError(const std::string& message) { set_message(message); }
};

/// A model that is malformed, or that uses something lamina does not run.
class ModelError : public virtual Error {
 public:
  explicit ModelError(const std::string& message) { set_message(message); }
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
