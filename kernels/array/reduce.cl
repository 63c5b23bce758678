// Reduces `expression` over each row, with the Lanes and State of sum.cl or extreme.cl.
//
// A row is cut into `pieces` of `share` packs, and a team of work-items reduces each piece. Teams of one
// serve short rows and CPUs, and many pieces serve a few long rows. Where there are several pieces,
// reduce_pieces finishes what reduce_rows left. Teams and work-groups are powers of two, up to LARGEST_GROUP.

#include "array/operands.cl"
#include "generated/reduction.cl"  // One of the two, and `to_result`, which converts an OUTCOME.

PARAMETER(LARGEST_GROUP);

// Returns the team's state to its first member. Every work-item of the group must call it.
INLINE State merge_team(State state, uint team, local State* states) {
#if LARGEST_GROUP > 1
  const uint item = get_local_id(0);
  const uint member = item & (team - 1);
  // Each step writes slots that no other step touches, so one barrier does for it.
  for (uint distance = team / 2; distance > 0; distance /= 2) {
    if (member >= distance && member < 2 * distance) states[item] = state;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member < distance) state = merge(state, states[item + distance]);
  }
#endif
  return state;
}

INLINE void take_some(OPERAND_PARAMETERS ulong row, ulong column, int count, ulong origin, Lanes* lanes) {
  Packs in;
  load_packs(OPERAND_ARGUMENTS row, column, count, &in);
  LANE values[LANES];
  UNPACK_TO(values, expression(&in));
  UNROLLED (i, LANES) values[i] = LANES == 1 || i < count ? values[i] : NEUTRAL;
  take(lanes, PACK_AT(values), column - origin);
}

// Takes every `step`th pack from `pack` to `end`. So that packs are aligned in memory, the row's first one
// starts `skew` columns before the row does. Lanes count columns from `origin`.
INLINE void take_packs(OPERAND_PARAMETERS ulong row, ulong width, uint skew, ulong pack, ulong end, uint step,
                       ulong origin, Lanes* lanes) {
  if (pack == 0 && skew != 0) {
    take_some(OPERAND_ARGUMENTS row, 0, min(width, (ulong)(LANES - skew)), origin, lanes);
    pack += step;
  }
  const ulong whole_end = min(end, (width + skew) / LANES);
  for (; pack + (BATCH - 1) * step < whole_end; pack += BATCH * step) {
    const ulong column = pack * LANES - skew;
    Packs in[BATCH];
    PACK(LANE) values[BATCH];
    UNROLLED (i, BATCH) load_packs(OPERAND_ARGUMENTS row, column + i * step * LANES, LANES, &in[i]);
    UNROLLED (i, BATCH) values[i] = expression(&in[i]);
    take_batch(lanes, values, column - origin, step * LANES);
  }
  for (; pack < end; pack += step) {
    const ulong column = pack * LANES - skew;
    take_some(OPERAND_ARGUMENTS row, column, min(width - column, (ulong)LANES), origin, lanes);
  }
}

INLINE State merge_lanes(const Lanes* lanes, ulong origin) {
  State state = lane_state(lanes, 0, origin);
  UNROLLED (i, LANES - 1) state = merge(state, lane_state(lanes, i + 1, origin));
  return state;
}

// Each team takes `rounds` pieces, one after the other. `lead` is the place that packs are aligned to.
kernel void reduce_rows(OPERAND_PARAMETERS global RESULT* result, ulong2 place, global State* partial,
                        ulong2 lead, ulong rows, ulong width, ulong pieces, ulong share, uint team_bits,
                        uint rounds) {
  local State states[LARGEST_GROUP];
  const uint team = LARGEST_GROUP == 1 ? 1 : 1U << team_bits;
  const uint teams = LARGEST_GROUP == 1 ? 1 : get_local_size(0) >> team_bits;
  const uint member = get_local_id(0) & (team - 1);
  ulong task = (ulong)get_group_id(0) * rounds * teams + (get_local_id(0) >> team_bits);

  if (LANES == 1) pieces = 1;  // As it is anyway; short rows run faster if the compiler knows.

  for (uint done = 0; done < rounds; ++done, task += teams) {
    const ulong row = pieces == 1 ? task : task / pieces;
    const ulong first = (task - row * pieces) * share;
    const uint skew = ALIGNED ? row_start(lead, row) % LANES : 0;
    const ulong end = min(first + share, DIVIDE_UP(width + skew, LANES));
    const ulong origin = first * LANES;
    Lanes lanes;
    clear(&lanes);
    if (row < rows) take_packs(OPERAND_ARGUMENTS row, width, skew, first + member, end, team, origin, &lanes);

    if (team > 1 && done > 0) barrier(CLK_LOCAL_MEM_FENCE);
    const State state = merge_team(merge_lanes(&lanes, origin), team, states);
    if (member != 0 || row >= rows) continue;
    if (pieces == 1) {
      result[row_start(place, row)] = to_result(outcome(state, width));
    } else {
      partial[task] = state;
    }
  }
}

// One work-group for each row, no larger than the number of pieces.
kernel void reduce_pieces(global RESULT* result, ulong2 place, global const State* partial, ulong width,
                          ulong pieces) {
  local State states[LARGEST_GROUP];
  const ulong row = get_group_id(0);
  const uint team = get_local_size(0);
  State state = partial[row * pieces + get_local_id(0)];
  for (ulong piece = get_local_id(0) + team; piece < pieces; piece += team)
    state = merge(state, partial[row * pieces + piece]);
  state = merge_team(state, team, states);
  if (get_local_id(0) == 0) result[row_start(place, row)] = to_result(outcome(state, width));
}
