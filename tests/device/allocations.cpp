// Counts this program's allocations, for the tests of warm runs.
#include "driver.hpp"

#include <cstddef>
#include <cstdlib>
#include <new>

// The sanitizers have operators of their own, and their runs leave those tests out.
#ifndef LAMINA_SANITIZED
// NOLINTBEGIN(cppcoreguidelines-no-malloc): these operators are what everything else uses instead
void* operator new(std::size_t bytes) {
  ++lamina::test::allocations;
  if (void* memory = std::malloc(bytes == 0 ? 1 : bytes)) return memory;
  throw std::bad_alloc{};
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)
#endif
