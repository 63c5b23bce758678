// Adds the gradients of some look-ups to the entries that they read. The host writes `index_of` and
// `gradient_of`, which take the number of a look-up as an epilogue does that of a layer.

#include "train/fixed_point.cl"

#include "generated/epilogue.cl"

PARAMETER(LOOKUPS);
PARAMETER(COLUMNS);  // Of each one's result.
PARAMETER(SPAN);     // Of an entry.
PARAMETER(ENTRIES);

#define FOR_OWN_ELEMENTS(element) \
  for (uint element = get_global_id(0); element < rows * COLUMNS; element += get_global_size(0))

kernel void find_peak(uint rows, uint slot, global int* peaks, EPILOGUE_PARAMETERS) {
  real largest = 0;
  FOR_OWN_ELEMENTS(element) {
    UNROLLED (i, LOOKUPS) {
      const real size = fabs(gradient_of(i, 0, element / COLUMNS, element % COLUMNS, EPILOGUE_ARGUMENTS));
      largest = fmax(largest, isnan(size) ? INFINITY : size);
    }
  }
  local int peak;
  if (get_local_id(0) == 0) peak = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_max(&peak, peak_of(largest));
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_max(peaks + slot, peak);
}

// An index out of range has made the loss NaN.
kernel void scatter(uint rows, uint slot, global const int* peaks, int headroom, global long* sums,
                    EPILOGUE_PARAMETERS) {
  const REALS(2) scale = power_of_two(fraction_bits(peaks[slot], headroom));
  FOR_OWN_ELEMENTS(element) {
    const uint row = element / COLUMNS;
    const uint column = element % COLUMNS;
    // All before any is added, so that they share what they have in common.
    long indices[LOOKUPS];
    real gradients[LOOKUPS];
    UNROLLED (i, LOOKUPS) {
      indices[i] = index_of(i, 0, row, column / SPAN, EPILOGUE_ARGUMENTS);
      gradients[i] = gradient_of(i, 0, row, column, EPILOGUE_ARGUMENTS);
    }
    UNROLLED (i, LOOKUPS) {
      const ulong entry = indices[i] < 0 ? indices[i] + ENTRIES : indices[i];
      const long term = convert_long_sat_rte(gradients[i] * scale.x * scale.y);
      const uint place =
          place_of_copy(entry * SPAN + column % SPAN, get_group_id(0) % COPIES, ENTRIES * SPAN);
      if (entry < ENTRIES && term != 0) add_fixed(sums + place, term);
    }
  }
}
