#pragma once

#include <cstddef>

namespace lamina::detail {

constexpr std::size_t divide_up(std::size_t count, std::size_t step) { return (count + step - 1) / step; }
constexpr std::size_t round_up(std::size_t count, std::size_t step) { return divide_up(count, step) * step; }

// By value, and out of reach of the min and max macros of <windows.h>.
constexpr std::size_t smaller(std::size_t a, std::size_t b) { return a < b ? a : b; }
constexpr std::size_t larger(std::size_t a, std::size_t b) { return a < b ? b : a; }

}  // namespace lamina::detail
