// The total intensity of each image. An image is a row, and integer sums are exact in 64 bits.
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

#include <lamina/lamina.hpp>

int main() {
  constexpr std::size_t width = std::size_t{300} * 300;
  const lamina::Context context;
  std::cout << context.device().name << '\n';

  for (const std::size_t count : {1U, 160U, 1000U}) {
    std::vector<std::uint32_t> pixels(count * width);
    std::iota(pixels.begin(), pixels.end(), 0U);

    const lamina::Array<std::uint32_t> images{context, pixels, width};
    const std::vector<std::uint64_t> totals = lamina::row_sum(images).to_vector();

    std::cout << "image " << count << " of " << count << ": " << totals.back() << ", and on the host "
              << std::accumulate(pixels.end() - width, pixels.end(), std::uint64_t{0}) << '\n';
  }
}
