// Runs a row reduction: the host side of kernels/array/reduce.cl.
#pragma once

#include <bit>
#include <cstddef>

#include <lamina/array/launcher.hpp>
#include <lamina/array/reduce_source.hpp>

namespace lamina::detail {

/// One work-item takes no more packs of a row than this. Then 16-bit integers cannot overflow a 32-bit lane,
/// and the rounding errors that a real sum carries along stay small enough to add up accurately themselves.
inline constexpr std::size_t most_item_packs = 4096;

/// How rows are dealt out; the kernel explains the terms.
struct RowSplit {
  std::size_t team = 1;
  std::size_t pieces = 1;
  std::size_t share = 0;
  std::size_t rounds = 1;
  std::size_t groups = 0;
};

/// Rows that are read element by element are short, and the kernel relies on their staying in one piece.
inline RowSplit split_rows(const ArrayTuning& tuning, std::size_t rows, std::size_t packs, std::size_t lanes,
                           std::size_t group_size) {
  RowSplit split;
  split.team = smaller(group_size, std::bit_floor(larger(1, packs / tuning.least_share)));
  const std::size_t teams = group_size / split.team;
  const std::size_t to_fill =
      smaller(tuning.full_groups * teams / rows, packs / (split.team * tuning.least_piece));
  const std::size_t wanted = lanes == 1 ? 1 : larger(to_fill, divide_up(packs, split.team * most_item_packs));
  split.share = round_up(divide_up(packs, wanted), split.team * tuning.reduce_batch);
  split.pieces = divide_up(packs, split.share);

  const std::size_t all_rounds = divide_up(rows * split.pieces, teams);
  const std::size_t least_rounds = tuning.for_cpu ? tuning.least_share / split.share : 1;
  split.rounds =
      larger(least_rounds, divide_up(all_rounds, tuning.for_cpu ? tuning.full_groups : most_array_groups));
  split.rounds = smaller(split.rounds, smaller(all_rounds, UINT32_MAX));
  split.groups = divide_up(all_rounds, split.rounds);
  return split;
}

/// The place of an array that has every column.
inline cl_ulong2 leading_place(const Formula& formula) {
  for (const ArrayRef* array : formula.arrays()) {
    if (!formula.repeats(*array)) return place_of(array->view);
  }
  return {};
}

inline Packing reduce_packing(const ArrayTuning& tuning, const Formula& formula) {
  Packing packing = widest_packing(tuning, formula, 1);
  // Short rows would be mostly edges.
  if (formula.shape().width < 4 * packing.lanes) return {};
  // The kernel aligns packs to one array, which serves if all are out of line by as much.
  const cl_ulong2 lead = leading_place(formula);
  packing.aligned = !tuning.for_cpu;
  for (const ArrayRef* array : formula.arrays()) {
    const cl_ulong2 place = place_of(array->view);
    const bool in_step =
        (place.s[0] - lead.s[0]) % packing.lanes == 0 && (place.s[1] - lead.s[1]) % packing.lanes == 0;
    packing.aligned = packing.aligned && (in_step || formula.repeats(*array));
  }
  return packing;
}

inline void reduce_into(const ArrayRef& result, const Formula& formula, Reduction reduction,
                        ElementType source, Order order = {}) {
  const auto [rows, width] = formula.shape();
  const ReduceTypes types{reduction, source, result.view.type};
  formula.require_result(result, {rows, 1});
  Device& device = result.device();
  if (rows == 0) return launch_nothing(device, order);
  if (width == 0 && reduction != Reduction::sum) {
    throw ArgumentError(
        "rows of width 0 have a sum, but no mean, minimum or maximum; pass rows with elements");
  }

  ArrayLauncher launcher{device, formula};
  const Packing packing = reduce_packing(launcher.tuning(), formula);
  const auto find = [&](const char* name) -> ArrayKernel& {
    return launcher.kernel(name, std::tuple{reduction, source, types.result, packing.lanes, packing.aligned},
                           [&] { return reduce_source(formula, types, packing, launcher.tuning()); });
  };
  ArrayKernel& first = find("reduce_rows");
  const std::size_t most_skew = packing.aligned ? packing.lanes - 1 : 0;
  const std::size_t packs = larger(1, divide_up(width + most_skew, packing.lanes));
  const RowSplit split = split_rows(launcher.tuning(), rows, packs, packing.lanes, first.group_size);
  ArrayKernel* second = split.pieces == 1 ? nullptr : &find("reduce_pieces");

  // Room for all that filling the device can ask for, so that new sizes seldom need a new buffer.
  constexpr std::size_t state_bytes = 16;
  const std::size_t states = larger(launcher.tuning().full_groups, second ? rows * split.pieces : 0);
  const cl::Buffer& partial = launcher.partial(states * state_bytes);
  set_operands(first.arguments(), formula)
      .set(result.view.buffer, place_of(result.view))
      .set(partial, leading_place(formula), cl_ulong{rows}, cl_ulong{width}, cl_ulong{split.pieces})
      .set(cl_ulong{split.share}, static_cast<cl_uint>(std::countr_zero(split.team)),
           static_cast<cl_uint>(split.rounds));
  first.launch.enqueue_grid(device.queue, {split.groups, first.group_size},
                            second ? Order{order.after} : order);
  if (second == nullptr) return;

  second->arguments().set(result.view.buffer, place_of(result.view), partial, cl_ulong{width},
                          cl_ulong{split.pieces});
  const std::size_t team = smaller(second->group_size, std::bit_floor(split.pieces));
  second->launch.enqueue_grid(device.queue, {rows, team}, {.done = order.done});
}

}  // namespace lamina::detail
