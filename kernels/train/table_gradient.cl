// Turns the sums that scatter.cl left into a table's gradient, and clears them. A table has two slots for its
// peak, and passes take them in turns, so that this can clear the other one.

#include "train/faults.cl"
#include "train/fixed_point.cl"

// `weights` start with the loss scale.
kernel void finish_table(uint slot, uint stamp, real factor, int headroom, uint count, uint offset,
                         global int* peaks, global long* restrict sums, global real* restrict gradients,
                         global const real* weights, global int* faults) {
  const int peak = peaks[slot];
  const REALS(2) unit = power_of_two(-fraction_bits(peak, headroom));
  if (STORAGE_BITS == 16) factor /= weights[0];
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    gradients[offset + i] = peak == NOT_FINITE ? NAN : sums[i] * unit.x * factor * unit.y;
    sums[i] = 0;
  }
  if (get_global_id(0) != 0) return;
  peaks[slot ^ 1] = 0;
  if (STORAGE_BITS == 16 && peak == NOT_FINITE) faults[OVERFLOWED_STEP] = stamp;
}
