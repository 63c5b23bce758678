// Dense layers within a tile, on any matrix unit. In a pass, each team takes some strips through the whole
// depth. Its next weights are always on their way, even those of the next layer.
#pragma once

#include "fused/results.cl"
#include "matrix/interface.cl"

// The strips from x up to y are this work-group's.
INLINE uint2 own_strips(Tile tile, Dense layer) {
  const uint all = DIVIDE_UP(layer.columns, STRIP_COLUMNS);
  if (layer.shares == 1 || tile.alone) return (uint2)(0, all);
  const uint each = DIVIDE_UP(all, layer.shares);
  return (uint2)(tile.share * each, min((tile.share + 1) * each, all));
}

// Teams lie along the columns first, and then along the depth.
INLINE int column_teams(Dense layer) { return TEAMS / layer.split_k; }
INLINE uint depth_part(Dense layer) { return layer.split_k == 1 ? 0 : TEAM / column_teams(layer); }
INLINE int part_steps(Dense layer) { return DIVIDE_UP(steps_of(layer), layer.split_k); }

INLINE uint strip_in_pass(Dense layer, uint pass, int strip) {
  return pass + strip * column_teams(layer) + TEAM % column_teams(layer);
}

// A pass is known by its first strip.
INLINE bool works_in_pass(Tile tile, Dense layer, uint pass) {
  return strip_in_pass(layer, pass, 0) < own_strips(tile, layer).y && depth_part(layer) < layer.split_k;
}

// `first` counts within the team's part of the depth. A team with nothing to do fetches too, to no purpose
// but that a branch would cost the others registers.
INLINE void fetch(Weights* weights, Dense layer, uint pass, uint first) {
  const bool is_whole = part_steps(layer) % AHEAD == 0 && layer.split_k == 1;
  UNROLLED_UP_TO (i, part_steps(layer), AHEAD)
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
      const uint step = depth_part(layer) * part_steps(layer) + first + i;
      weights->steps[i][strip] = fetch_step(layer, strip_in_pass(layer, pass, strip),
                                            is_whole ? step : min(step, (uint)steps_of(layer) - 1));
    }
}

// A layer of no columns is none.
INLINE void start_layer(Weights* weights, Tile tile, Dense layer) {
  if (layer.columns != 0) fetch(weights, layer, own_strips(tile, layer).x, 0);
}

// Leaves the totals with the teams of the first part.
INLINE void add_depth_parts(Tile tile, Dense layer, real* sums) {
  local real* own = (local real*)(tile.memory + layer.scratch * PITCH) + ITEM;
  UNROLLED (i, ITEM_SUMS) own[i * GROUP] = sums[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (depth_part(layer) == 0) {
    UNROLLED (part, layer.split_k - 1)
      UNROLLED (i, ITEM_SUMS) sums[i] += own[i * GROUP + (part + 1) * column_teams(layer) * TEAM_DISTANCE];
  }
}

// `own` starts at the work-item's first row. Rows go in batches for the reason given at `run_expression`.
INLINE void finish_strip(int stage, Tile own, Value result, uint column, const real* sums,
                         EPILOGUE_PARAMETERS) {
  const int batch = ITEM_ROWS % 8 == 0 ? 8 : ITEM_ROWS % 4 == 0 ? 4 : 1;
  UNROLLED (first, ITEM_ROWS / batch) {
    real4 results[8];
    UNROLLED (i, batch) {
      const int r = first * batch + i;
      results[i] = results_of(stage, own, result, row_offset(r), column, RUN_COLUMNS, sums_of_row(sums, r),
                              EPILOGUE_ARGUMENTS);
    }
    UNROLLED (i, batch)
      keep_value(own, result, row_offset(first * batch + i), column, RUN_COLUMNS, results[i]);
  }
}

// `next` comes with the first weights of `layer`, and leaves with those of `following`.
INLINE void run_dense(int stage, Tile tile, Dense layer, Value operand, Value result, Weights* next,
                      Dense following, EPILOGUE_PARAMETERS) {
  const uint2 own = own_strips(tile, layer);
  const uint pass_strips = layer.strips * column_teams(layer);
  const uint first_step = depth_part(layer) * part_steps(layer);
  const int last_steps = (part_steps(layer) - 1) % AHEAD + 1;
  // A do loop with this pragma crashes Mesa's compiler.
  bool goes_on = true;
#pragma unroll 1
  for (uint pass = own.x; goes_on; pass += pass_strips) {
    const bool works = works_in_pass(tile, layer, pass);
    real sums[MOST_STRIPS][ITEM_SUMS];
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS)
      UNROLLED (i, ITEM_SUMS) sums[strip][i] = 0;
    if (works) {
#ifdef __AMDGCN__  // That compiler would start all the loads of a layer at once, and spill them.
#pragma unroll 1
#else
#pragma unroll 2
#endif
      for (uint step = 0; step < part_steps(layer) - last_steps; step += AHEAD) {
        const Weights current = *next;
        fetch(next, layer, pass, step + AHEAD);
        multiply(tile, layer, operand, first_step + step, AHEAD, &current, sums);
      }
    }
    const Weights last = *next;
    if (pass + pass_strips < own.y) {
      fetch(next, layer, pass + pass_strips, 0);
    } else {
      start_layer(next, tile, following);
    }
    if (works)
      multiply(tile, layer, operand, first_step + part_steps(layer) - last_steps, last_steps, &last, sums);

    if (layer.in_place || (layer.split_k > 1 && layer.shares > 1)) barrier(CLK_LOCAL_MEM_FENCE);
    if (layer.split_k > 1) add_depth_parts(tile, layer, sums[0]);
    UNROLLED_UP_TO (strip, layer.strips, MOST_STRIPS) {
      const uint index = strip_in_pass(layer, pass, strip);
      const uint column = index * STRIP_COLUMNS + item_column();
      if (index >= own.y || column >= padded_width(result) || depth_part(layer) != 0) continue;
      UNROLLED (run, ITEM_RUNS)
        finish_strip(stage, from_row(tile, item_row()), result, column + 4 * run, sums[strip] + 4 * run,
                     EPILOGUE_ARGUMENTS);
    }
    goes_on = pass + pass_strips < own.y;
  }
}
