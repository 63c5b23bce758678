// Finding a value among constant keys, in time that is logarithmic in their number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <lamina/onnx/operators/indexing.hpp>

namespace lamina::detail::onnx {

/// The indices of those of `keys` that are not NaN, by rising key. Equal keys keep their order.
template <class Key>
Indices sorted_order(const std::vector<Key>& keys) {
  Indices order = counting(0, keys.size());
  std::erase_if(order, [&](std::size_t i) { return std::isnan(keys[i]); });
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  return order;
}

/// For each element of `x`, the index of the last of `sorted` that is not above it, or else 0.
inline Tensor bisect(const Tensor& sorted, const Tensor& x) {
  Tensor first = constant(*x.workspace, Integers{0}, {});
  for (std::size_t count = sorted.size(); count > 1;) {
    const std::size_t step = count / 2;
    const Tensor middle = first + static_cast<double>(step);
    first = where(map(Function::less_equal, {gather(sorted, 0, middle), x}), middle, first);
    count -= step;
  }
  return first;
}

/// For each element of `x`, the place of the last key that equals it, counting from 1; or 0. NaN equals NaN.
inline Tensor place_among(const Tensor& keys, const Tensor& x) {
  Workspace& workspace = *x.workspace;
  workspace.spend(4 * keys.size());
  const auto place_of = [&](std::size_t number) {
    return constant(workspace, Integers{static_cast<std::int64_t>(number)}, {});
  };
  const std::vector<double> reals = keys.numbers.to_vector();
  const Indices order =
      is_real(keys.type) ? sorted_order(reals) : sorted_order(keys.numbers.to_vector<std::int64_t>());

  Tensor place = place_of(0);
  const auto last_nan =
      std::find_if(reals.rbegin(), reals.rend(), [](double key) { return std::isnan(key); });
  if (last_nan != reals.rend())
    place =
        where(map(Function::is_nan, {x}), place_of(static_cast<std::size_t>(reals.rend() - last_nan)), place);
  if (order.empty()) return place;

  const Tensor sorted = pick(keys, 0, order);
  const Tensor nearest = bisect(sorted, x);
  const Tensor places = constant(workspace, order).with_type(ElementType::int64) + 1;
  return where(map(Function::equal, {gather(sorted, 0, nearest), x}), gather(places, 0, nearest), place);
}

}  // namespace lamina::detail::onnx
