// half, conversions between element types, and Numbers.
#include <lamina/base/text.hpp>
#include <lamina/model/numbers.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/catch.hpp"

namespace lamina::test {

TEST_CASE("half has the layout of IEEE 754", "[host]") {
  CHECK(half{1}.bits() == 0x3c00);
  CHECK(half{-2}.bits() == 0xc000);
  CHECK(half{-0.0F}.bits() == 0x8000);
  CHECK(half{65504}.bits() == 0x7bff);
  CHECK(half{0x1p-14F}.bits() == 0x0400);
  CHECK(half{0x1p-24F}.bits() == 0x0001);
  CHECK(half{-HUGE_VALF}.bits() == 0xfc00);
  CHECK(std::isnan(static_cast<float>(half{NAN})));
}

TEST_CASE("Every half converts exactly, and floats round to the nearest with ties to even", "[host]") {
  int wrong = 0;
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const float low = half::from_bits(bits);
    const float high = next == 0x7c00 ? 65536 : static_cast<float>(half::from_bits(next));
    const float middle = (low + high) / 2;
    const bool right = low < high && half{low}.bits() == bits && half{-low}.bits() == (bits | 0x8000) &&
                       half{std::nextafter(middle, low)}.bits() == bits &&
                       half{std::nextafter(middle, high)}.bits() == next &&
                       half{middle}.bits() == (bits % 2 == 0 ? bits : next);
    if (!right) ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("A real saturates when it becomes an integer, and NaN becomes 0", "[host]") {
  const Numbers reals{-1e30, -1.9, NAN, 1.9, 1e30};
  using Limits = std::numeric_limits<std::int64_t>;
  CHECK(reals.to_vector<std::int8_t>() == std::vector<std::int8_t>{-128, -1, 0, 1, 127});
  CHECK(reals.to_vector<std::uint16_t>() == std::vector<std::uint16_t>{0, 0, 0, 1, 65535});
  CHECK(reals.to_vector<std::int64_t>() ==
        std::vector<std::int64_t>{Limits::lowest(), -1, 0, 1, (Limits::max)()});
}

TEST_CASE("Integers convert to integers without passing through double", "[host]") {
  const std::vector<std::uint64_t> odd(1000, (std::uint64_t{1} << 60U) + 1);
  CHECK(Numbers{odd}.to_vector<std::int64_t>() ==
        std::vector<std::int64_t>(1000, (std::int64_t{1} << 60U) + 1));
}

TEST_CASE("Numbers keep their source precision, and copy their source", "[host]") {
  CHECK(Numbers{0.5, 2, NAN}.type() == ElementType::float32);
  CHECK(Numbers{0.1}.type() == ElementType::float64);
  CHECK(Numbers{std::array{half{1}}}.type() == ElementType::float16);
  std::vector<float> source{1, 2};
  const Numbers numbers{source};
  source[0] = 9;
  CHECK(numbers[0] == 1);
}

TEST_CASE("Numbers in text lose no digit", "[host]") {
  CHECK(detail::cat("x", ' ', 1024, ' ', 0.25, ' ', 0.1F, ' ', 1e-300, ' ', true) ==
        "x 1024 0.25 0.1 1e-300 1");
}

}  // namespace lamina::test
