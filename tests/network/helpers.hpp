#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace lamina::test {

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// The network of most tests here. Its equal layers share one kernel, and so do the tests.
inline constexpr std::size_t plain_width = 5;
inline Model plain_model(unsigned seed = 1) {
  return random_chain({plain_width, plain_width, plain_width}, Activation::relu, seed);
}

template <class T = float>
std::vector<T> plain_rows(std::size_t rows, unsigned seed = 7) {
  return random_values<T>(rows * plain_width, seed);
}

/// Whether `net` answers as `plain_model(seed)` does.
template <class T>
bool answers_as_plain(Network<T>& net, std::size_t rows = 1, unsigned seed = 1) {
  return error_on_random_rows(net, plain_model(seed), rows) <= tolerance<T>;
}

template <class Range>
bool is_all_nan(const Range& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); });
}

}  // namespace lamina::test
