// The two ways in which loading fails, and the limits that a file must keep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <lamina/base/error.hpp>
#include <lamina/base/text.hpp>

namespace lamina::detail::onnx {

inline constexpr std::int64_t oldest_opset = 6;
inline constexpr std::size_t max_file_bytes = (std::size_t{1} << 31U) - 1;  // Protocol Buffers' own limit
inline constexpr std::size_t max_records = std::size_t{1} << 21U;           // nodes, attributes and names
inline constexpr std::size_t max_ports = 4096;
inline constexpr std::size_t max_rank = 16;
inline constexpr std::size_t max_nesting = 16;  // of branches and functions

/// Computing with the size of the batch is one way to mix its rows.
enum class Cause : std::uint8_t { other, mixes_rows, batch_size };

/// Valid ONNX that lamina does not run. It costs only the outputs that depend on it, whereas any other
/// ModelError means that the file is damaged, and ends the load.
class Unsupported : public ModelError {
 public:
  explicit Unsupported(const std::string& message, Cause why = Cause::other)
      : ModelError(message),  // NOLINT(bugprone-throw-keyword-missing): it is the base
        cause(why) {}

  Cause cause;
};

/// Text from a file, made short and harmless enough for a terminal.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 120;
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

inline std::string in_quotes(std::string_view name) { return cat('"', excerpt(name), '"'); }

}  // namespace lamina::detail::onnx
