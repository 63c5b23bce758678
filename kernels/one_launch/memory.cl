// A whole network for one row, out of local memory.
//
// Every stored value has a place in one array of 32-bit words, the same in every work-group. Reals are held
// as `real` and integers as `long`. Each function that computes a stage leaves its result there, and ends
// with a barrier.

typedef uint __attribute__((may_alias)) word;

#define ITEM ((uint)get_local_id(0))
#define FOR_OWN(i, first, end) for (uint i = (first) + ITEM; i < (end); i += GROUP)
#define REALS_AT(place) ((local real*)(words + (place)))
#define INTEGERS_AT(place) ((local long*)(words + (place)))

// A CPU's compiler takes seconds over barriers, even those of a lone work-item.
#if GROUP > 1
#define GROUP_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define GROUP_BARRIER
#endif

// A bias is needed at the very end of a layer, when there is nothing left to hide a trip to global memory.
#if LOCAL_REALS
#define REALS_SPACE local
#else
#define REALS_SPACE global
#endif

// Each buffer among a kernel's arguments makes its launch dearer, and most networks look nothing up.
#if HAS_TABLES
#define FOR_TABLES(parameter) , parameter
#else
#define FOR_TABLES(parameter)
#endif

#define CONSTANT_PARAMETERS \
  global const storage *weights, global const real *all_reals FOR_TABLES(global const long* integers)

// `shared` has a place for each work-item.
#define ROW_PARAMETERS                                                      \
  local word *words, local real *shared, global const storage *weights,     \
      REALS_SPACE const real *reals FOR_TABLES(global const long* integers) \
          FOR_TABLES(BAD_INDEX_SPACE int* bad_index)
#define ROW_ARGUMENTS words, shared, weights, reals FOR_TABLES(integers) FOR_TABLES(bad_index)
#define BAD_INDEX atomic_or(bad_index, 1)

#define DECLARE_ROW                                 \
  local real4 all_words[WORDS * 4 / sizeof(real4)]; \
  local real shared[GROUP];                         \
  local word* const words = (local word*)all_words; \
  DECLARE_REALS

#if LOCAL_REALS
#define DECLARE_REALS                       \
  local real4 local_reals[LOCAL_REALS / 4]; \
  local const real* const reals = (local const real*)local_reals;
#define FETCH_REALS                                                        \
  UNROLLED (turn, DIVIDE_UP(LOCAL_REALS / 4, GROUP)) {                     \
    const uint four = min(turn * GROUP + ITEM, (uint)LOCAL_REALS / 4 - 1); \
    const real4 fetched = ((global const real4*)all_reals)[four];          \
    if (turn * GROUP + ITEM == four) local_reals[four] = fetched;          \
  }
#else
#define DECLARE_REALS global const real* const reals = all_reals;
#define FETCH_REALS
#endif

// Columns from x up to y.
typedef uint2 column_range;

// A dense stage. `input` is a place, and `weights` counts elements. It is cut into slices of
// `slice_columns`, and `parts` work-items share each sum.
typedef struct {
  int stage;
  uint input, depth, columns, weights, slice_columns, parts;
} dense_stage;

INLINE column_range columns_of_slice(dense_stage layer, uint slice) {
  return (column_range)(slice * layer.slice_columns, min((slice + 1) * layer.slice_columns, layer.columns));
}
