// Reading and writing at indices, which may be constant or computed. None of them leaves its row.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <lamina/onnx/tensor/reduce.hpp>

namespace lamina::detail::onnx {

inline void require_indices(const Tensor& indices) {
  if (is_real(indices.type)) throw ModelError("its indices are reals");
}

/// Constant indices into an axis of `length`, counted from its start.
inline Indices known_places(const Tensor& indices, std::size_t length) {
  indices.workspace->spend(indices.size());
  Indices places;
  for (const std::int64_t index : indices.numbers.to_vector<std::int64_t>())
    places.push_back(from_either_end(index, length, "index"));
  return places;
}

/// The entries of a constant, along its first axis, at indices that vary with the row.
inline Tensor look_up(const Tensor& table, const Tensor& indices) {
  const Layout layout = splice(table, 0, 1, indices);
  Tensor result = compute({indices}, layout, table.type, [&](Graph& graph, const Values& values) {
    return graph.lookup(values[0], table.numbers, product(table.shape, 1));
  });
  result.labels = table.labels;
  return result;
}

/// `indices` counted from the start. A computed one that is out of range is reported as any look-up's is.
inline Tensor checked_places(const Tensor& indices, std::size_t length) {
  require_indices(indices);
  if (!indices.is_constant()) return look_up(numbers_below(*indices.workspace, length), indices);
  const Indices places = known_places(indices, length);
  return constant(*indices.workspace, Integers(places.begin(), places.end())).with_layout(indices);
}

/// Each element of the result lies where its index does, but on `axis`. The other axes are the same in both.
inline Tensor gather_elements(const Tensor& x, std::size_t axis, const Tensor& indices) {
  require_indices(indices);
  const std::size_t last = x.rank() - 1;
  const std::size_t span = x.shape[axis];
  const Tensor runs = transpose(x, axis, last).with_labels(nullptr);
  const Tensor places = transpose(indices, axis, last);
  if (!places.is_constant()) {
    const Tensor found = compute({runs, places}, places, x.type, [&](Graph& graph, const Values& values) {
      return graph.gather(values[0], values[1], span);
    });
    return transpose(found, axis, last).with_labels(x.labels);
  }
  Columns columns;
  for (const std::size_t place : known_places(places, span))
    columns.push_back(static_cast<std::uint32_t>(columns.size() / places.shape[last] * span + place));
  return transpose(select(runs, places, std::move(columns)), axis, last).with_labels(x.labels);
}

/// From [runs, entries, width] and [runs, count], the entries as [runs, count, width].
inline Tensor gather_entries(const Tensor& x, const Tensor& indices) {
  return gather_elements(x, 1, expand(unsqueeze(indices, 2), {{x.shape[0], indices.shape[1], x.shape[2]}}));
}

/// `indices`, for a result that takes axes from both them and `x`, and so must get the batch from only one.
inline Tensor beside(const Tensor& x, const Tensor& indices) {
  if (!x.batch_axis || !indices.batch_axis) return indices;
  if (!x.workspace->single_example())
    refuse_mixing(cat("it applies every row's indices to all of ", shape_text(x)));
  return indices.viewed_as(indices.shape);
}

inline Tensor gather(const Tensor& source, std::size_t axis, const Tensor& given) {
  const Tensor x = free_axis(source, axis, "picks from");
  const Tensor indices = beside(x, given);
  require_indices(indices);
  const Layout layout = splice(x, axis, axis + 1, indices);
  if (indices.is_constant()) return pick(x, axis, known_places(indices, x.shape[axis])).with_layout(layout);
  if (!x.is_constant()) {
    const Tensor runs = x.viewed_as({product(x.shape, 0, axis), x.shape[axis], product(x.shape, axis + 1)});
    return gather_entries(runs, tile(indices.viewed_as({1, indices.size()}), 0, runs.shape[0]))
        .with_layout(layout);
  }
  // A look-up wants the indexed axis first. Afterwards the axes that were in front of it go back there.
  Indices order = counting(0, x.rank());
  std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(axis),
              order.begin() + static_cast<std::ptrdiff_t>(axis + 1));
  const Tensor found = look_up(transpose(x, order), indices);
  order = counting(0, found.rank());
  std::rotate(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(indices.rank()),
              order.begin() + static_cast<std::ptrdiff_t>(indices.rank() + axis));
  return transpose(found, order);
}

/// For each entry of [runs, entries], some updates that may be meant for it, and whether each is.
struct Candidates {
  Tensor updates;
  Tensor are_meant;
};

inline Candidates known_candidates(const Tensor& indices, std::size_t entries, bool last_only) {
  const std::size_t count = indices.shape[1];
  indices.workspace->spend(4 * indices.shape[0] * entries);
  std::vector<Integers> lists(indices.shape[0] * entries);
  std::size_t most = 1;
  for (std::size_t i = 0; const std::size_t place : known_places(indices, entries)) {
    Integers& list = lists[i / count * entries + place];
    if (last_only) list.clear();
    list.push_back(static_cast<std::int64_t>(i++ % count));
    most = larger(most, list.size());
  }
  indices.workspace->spend(lists.size() * most);
  Integers all;
  for (Integers& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
    all.insert(all.end(), most - list.size(), -1);
  }
  const Tensor updates = constant(*indices.workspace, std::move(all), {indices.shape[0], entries, most});
  return {updates, map(Function::less_equal, {scalar_like(updates, 0), updates})};
}

/// Compares every index with every entry.
inline Candidates computed_candidates(const Tensor& indices, std::size_t entries, bool last_only) {
  const Tensor hits = map(Function::equal, {unsqueeze(checked_places(indices, entries), 1),
                                            unsqueeze(numbers_below(*indices.workspace, entries), 1)});
  if (!last_only)
    return {
        expand(numbers_below(*indices.workspace, indices.shape[1]).viewed_as({1, 1, indices.shape[1]}), hits),
        hits};
  const Tensor from_end = reduce(Reduction::argmax, cast(reversed(hits, 2), ElementType::float16), {2});
  const Tensor last = -from_end + static_cast<double>(indices.shape[1] - 1);
  return {last, gather_elements(hits, 2, last)};
}

/// `data` of [runs, entries, width], with `updates` of [runs, count, width] at `indices` of [runs, count].
/// They are combined with what is there by add, multiply, minimum or maximum, or else the last one replaces
/// it.
inline Tensor scatter_entries(const Tensor& data, const Tensor& indices, const Tensor& updates,
                              std::optional<Function> combine) {
  if (updates.size() == 0) return data;
  const auto [which, are_meant] =
      (indices.is_constant() ? known_candidates : computed_candidates)(indices, data.shape[1], !combine);
  const Tensor found = gather_entries(updates, which.viewed_as({data.shape[0], which.size() / data.shape[0]}))
                           .viewed_as(joined(which.shape, {data.shape[2]}));
  const Tensor old = unsqueeze(data, 2);
  const Tensor neutral = combine == Function::add        ? scalar_like(data, 0)
                         : combine == Function::multiply ? scalar_like(data, 1)
                                                         : old;
  const Tensor terms = where(unsqueeze(are_meant, 3), found, neutral);
  if (!combine) return terms.with_layout(data);
  const Reduction reduction = combine == Function::add       ? Reduction::sum
                              : combine == Function::minimum ? Reduction::minimum
                                                             : Reduction::maximum;
  const Tensor total =
      combine == Function::multiply ? reduce_pairwise(*combine, terms, {2}) : reduce(reduction, terms, {2});
  return wrap_around(map(*combine, {old, total})).with_layout(data);
}

}  // namespace lamina::detail::onnx
