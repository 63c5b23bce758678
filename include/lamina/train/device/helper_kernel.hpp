// Training's own kernels, and their arguments.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <lamina/base/elements.hpp>
#include <lamina/emit/assemble.hpp>
#include <lamina/emit/text.hpp>
#include <lamina/execute/bound_launch.hpp>

namespace lamina::detail {

inline cl_uint to_uint(std::size_t count) { return static_cast<cl_uint>(count); }
inline cl_uint to_flag(bool flag) { return flag ? 1 : 0; }

/// Sets a parameter that is a `real`, or a vector of them.
inline void set_reals(ArgumentCursor& cursor, std::span<const double> values, ElementType type) {
  std::array<std::byte, 8 * sizeof(double)> bytes{};
  convert_elements(elements_of(values), {bytes.data(), values.size(), type});
  cursor.set_bytes(std::span{bytes}.first(values.size() * size_of(type)));
}

inline std::vector<Argument> supplied_arguments(std::initializer_list<const char*> names) {
  std::vector<Argument> arguments;
  for (const char* name : names) arguments.push_back(supplied_argument(name));
  return arguments;
}

/// A kernel of kernels/train, whose file `text` includes. It takes its sizes as arguments, so one program
/// serves every model, and its work-group may be any power of two up to its geometry's.
inline Launch helper_launch(const DeviceFacts& device, ElementType type, std::string kernel,
                            const std::string& text, std::vector<Argument> arguments) {
  // With room to spare, for the update's four doubles of local memory for each work-item.
  const std::size_t with_room = smaller(128, device.local_memory / 64);
  const std::size_t group = device.is_cpu() ? 1 : smaller(with_room, device.largest_group);
  const std::string constants = define("STORAGE_BITS", 8 * size_of(type)) + define("LARGEST_GROUP", group);
  return {{assemble(constants + text)}, std::move(kernel), std::move(arguments), {group}};
}

}  // namespace lamina::detail
