#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace lamina {

/// For the constructors of Context.
struct ContextOptions {
  /// Use only kernels that obey OpenCL 1.2 to the letter. LAMINA_PORTABLE=1 does the same.
  bool portable = false;
  /// Where built programs and tuning results are kept. Unset: LAMINA_CACHE_DIR, else the user's cache folder.
  /// An empty path keeps nothing on disk.
  std::optional<std::filesystem::path> cache_dir = {};
  /// Beyond this many bytes on disk, the least recently used entries go.
  std::size_t cache_limit = std::size_t{256} << 20U;
};

}  // namespace lamina
