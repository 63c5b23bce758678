// Turns the sums that scatter.cl left into a table's gradient, and clears them. A table has two slots for its
// peak, and passes take them in turns, so that this can clear the other one.

#include "train/faults.cl"
#include "train/fixed_point.cl"

// All but the first, from the second on. They are all loaded before any is cleared.
INLINE long take_copies(global long* second) {
  long sum = 0;
  UNROLLED (i, COPIES - 1) sum += second[i * BUSY_NUMBERS];
  UNROLLED (i, COPIES - 1) second[i * BUSY_NUMBERS] = 0;
  return sum;
}

// `weights` start with the loss scale.
kernel void finish_table(uint slot, uint stamp, real factor, int headroom, uint count, uint offset,
                         global int* peaks, global long* restrict sums, global real* restrict gradients,
                         global const real* weights, global int* faults) {
  const int peak = peaks[slot];
  const REALS(2) unit = power_of_two(-fraction_bits(peak, headroom));
  if (STORAGE_BITS == 16) factor /= weights[0];
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    long sum = sums[i];
    if (i < BUSY_NUMBERS) sum += take_copies(sums + place_of_copy(i, 1, count));
    sums[i] = 0;
    gradients[offset + i] = peak == NOT_FINITE ? NAN : sum * unit.x * factor * unit.y;
  }
  if (get_global_id(0) != 0) return;
  peaks[slot ^ 1] = 0;
  if (STORAGE_BITS == 16 && peak == NOT_FINITE) faults[OVERFLOWED_STEP] = stamp;
}
