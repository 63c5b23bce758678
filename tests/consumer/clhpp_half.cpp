// Half of a program. It is compiled twice, with and without CL_HPP_ENABLE_EXCEPTIONS.
#include <lamina/onnx.hpp>
#include <lamina/train.hpp>

#include <string>

/// The message of the Error that a failing OpenCL call becomes.
#ifdef CL_HPP_ENABLE_EXCEPTIONS
std::string failure_with_exceptions() {
#else
std::string failure_without_exceptions() {
#endif
  try {
    const lamina::Context context{cl::CommandQueue{}};
  } catch (const lamina::Error& error) {
    return error.what();
  }
  return {};
}
