#pragma once

#include <cstddef>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lamina::detail {

/// Memory that is about to be filled whole. Touching fresh pages costs more than reading a cached file into
/// them, so it is not zeroed first, and asks for large pages. Copies share it.
class BulkBytes {
 public:
  /// Discards the contents.
  void resize(std::size_t size) {
    bytes_.reset(new std::byte[size]);
    size_ = size;
#ifdef MADV_HUGEPAGE
    constexpr std::size_t page = std::size_t{1} << 21U;
    void* first = data();
    if (std::align(page, page, first, size) != nullptr) madvise(first, size / page * page, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] std::byte* data() const { return bytes_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::shared_ptr<const void> owner() const { return bytes_; }

 private:
  std::shared_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

}  // namespace lamina::detail
