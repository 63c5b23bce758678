// Scores, their softmax and the weighted sum of values in one launch. A work-item takes a few queries of one
// head through all the keys, four at a time, and rescales its sums whenever the largest score grows. So no
// score is ever stored.

#include "common/epilogue.cl"
#include "portable/sides.cl"

PARAMETER(GROUP);
PARAMETER(ITEM_QUERIES);  // 1, 2 or 4.
PARAMETER(HEADS);
PARAMETER(DEPTH);     // Of a query or a key.
PARAMETER(FEATURES);  // Of a value.
PARAMETER(QUERIES);   // Each of these four is a Side. The terms of VALUES are the keys.
PARAMETER(KEYS);
PARAMETER(VALUES);
PARAMETER(RESULTS);

#define DEPTH_FOURS DIVIDE_UP(DEPTH, 4)
#define FEATURE_FOURS DIVIDE_UP(FEATURES, 4)
// The stages of the epilogue.
#define SCORES 0
#define MIXING 2

typedef struct {
  real query[4 * DEPTH_FOURS];
  real peak, total;
  real sums[4 * FEATURE_FOURS];
} Query;

INLINE void start_queries(Query* own, global const storage* queries, uint first) {
  UNROLLED (four, DEPTH_FOURS) {
    real block[4][4];
    load_lines(queries, QUERIES, first, ITEM_QUERIES, 4 * four, block);
    UNROLLED (i, 4 * ITEM_QUERIES) own[i / 4].query[4 * four + i % 4] = block[i / 4][i % 4];
  }
  UNROLLED (q, ITEM_QUERIES) {
    // Finite, so that a masked key at the start weighs 0.
    own[q].peak = nextafter((real)-INFINITY, (real)0);
    own[q].total = 0;
    UNROLLED (i, 4 * FEATURE_FOURS) own[q].sums[i] = 0;
  }
}

INLINE void multiply_keys(const Query* own, global const storage* keys, uint key, real scores[][4]) {
  UNROLLED (four, DEPTH_FOURS) {
    real block[4][4];
    load_block(keys, KEYS, key, 4 * four, block);
    UNROLLED (k, 4)
      UNROLLED (i, 4 * ITEM_QUERIES) scores[i / 4][i % 4] += own[i / 4].query[4 * four + k] * block[i % 4][k];
  }
}

// Turns four scores into weights.
INLINE void weigh(Query* own, real* scores) {
  const real peak = fmax(fmax(fmax(scores[0], scores[1]), fmax(scores[2], scores[3])), own->peak);
  const real fading = exp(own->peak - peak);
  UNROLLED (j, 4) scores[j] = exp(scores[j] - peak);
  own->peak = peak;
  own->total = own->total * fading + ((scores[0] + scores[1]) + (scores[2] + scores[3]));
  UNROLLED (i, 4 * FEATURE_FOURS) own->sums[i] *= fading;
}

INLINE void add_values(Query* own, global const storage* values, uint key, real weights[][4]) {
  UNROLLED (four, FEATURE_FOURS) {
    real block[4][4];
    load_block(values, VALUES, 4 * four, key, block);
    UNROLLED (j, 4)
      UNROLLED (i, 4 * ITEM_QUERIES) own[i / 4].sums[4 * four + i % 4] += weights[i / 4][j] * block[i % 4][j];
  }
}

// `line` counts the queries of all heads.
INLINE void store_query(const Query* own, global storage* to, uint row, uint line, EPILOGUE_PARAMETERS) {
  const real scale = 1 / own->total;
  const bool aligned = (RESULTS.stride | RESULTS.matrix_step | RESULTS.line_step) % 4 == 0;
  UNROLLED (four, FEATURE_FOURS) {
    real each[4];
    UNROLLED (i, 4)
      each[i] = EPILOGUE(MIXING, own->sums[4 * four + i] * scale, row,
                         line * FEATURES + min(4 * four + i, FEATURES - 1));
    store_four(to, 4 * four, FEATURES, aligned, (real4)(each[0], each[1], each[2], each[3]));
  }
}

KERNEL(GROUP)
attention(uint rows, global const storage* queries, ulong queries_offset, global const storage* keys,
          ulong keys_offset, global const storage* values, ulong values_offset, global storage* restrict y,
          ulong y_offset, EPILOGUE_PARAMETERS) {
  const uint head_items = DIVIDE_UP(QUERIES.lines, ITEM_QUERIES);
  const uint first = (uint)get_global_id(0) % head_items * ITEM_QUERIES;
  const uint head = (uint)get_global_id(0) / head_items % HEADS;
  const uint row = (uint)get_global_id(0) / head_items / HEADS;
  if (row >= rows) return;
  keys += keys_offset + matrix_start(KEYS, row, head);
  values += values_offset + matrix_start(VALUES, row, head);
  Query own[ITEM_QUERIES];
  start_queries(own, queries + queries_offset + matrix_start(QUERIES, row, head), first);

#pragma unroll 1
  for (uint key = 0; key < KEYS.lines; key += 4) {
    real scores[ITEM_QUERIES][4] = {{0}};
    multiply_keys(own, keys, key, scores);
    UNROLLED (q, ITEM_QUERIES) {
      const uint line = head * QUERIES.lines + min(first + q, QUERIES.lines - 1);
      UNROLLED (j, 4) {
        const real score =
            EPILOGUE(SCORES, scores[q][j], row, line * KEYS.lines + min(key + j, KEYS.lines - 1));
        scores[q][j] = KEYS.lines % 4 == 0 || key + j < KEYS.lines ? score : -INFINITY;
      }
      weigh(own + q, scores[q]);
    }
    add_values(own, values, key, scores);
  }

  y += y_offset + matrix_start(RESULTS, row, head);
  UNROLLED (q, ITEM_QUERIES) {
    if (first + q < QUERIES.lines)
      store_query(own + q, y + (first + q) * RESULTS.line_step, row, head * QUERIES.lines + first + q,
                  EPILOGUE_ARGUMENTS);
  }
}
