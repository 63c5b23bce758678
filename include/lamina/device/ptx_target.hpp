// Instructions that only Hopper has, which NVIDIA's OpenCL compiler refuses in source but accepts in a
// binary. Its binaries are PTX text, so a kernel carries those instructions through the compiler as comments.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lamina::detail {

/// In inline PTX, it hides the rest of its line until `for_hopper_only`.
inline constexpr std::string_view hopper_marker = "//sm_90a ";

/// `ptx` with its hidden instructions uncovered. If it was not made for Hopper, building the result fails.
inline std::string for_hopper_only(std::string ptx) {
  constexpr std::string_view target = ".target sm_90";
  if (const std::size_t at = ptx.find(target); at != std::string::npos && ptx[at + target.size()] != 'a') {
    ptx.insert(at + target.size(), "a");
  }
  for (std::size_t at = 0; (at = ptx.find(hopper_marker, at)) != std::string::npos;) {
    ptx.replace(at, hopper_marker.size(), hopper_marker.size(), ' ');
  }
  return ptx;
}

}  // namespace lamina::detail
