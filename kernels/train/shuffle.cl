// Copies rows in a shuffled order. The order is a function of `key`, so it needs no table and no transfer.

#include "common/storage.cl"

INLINE uint scramble(uint bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
  return bits ^ (bits >> 16);
}

// A permutation of the numbers below `count`. A Feistel network permutes those of 2 × half_bits bits, and is
// applied again until it lands below `count`.
INLINE uint shuffled(uint index, uint count, ulong key) {
  const uint half_bits = max(3u, (33 - clz(count - 1)) / 2);
  const uint mask = (1u << half_bits) - 1;
  do {
    uint left = index >> half_bits;
    uint right = index & mask;
    for (uint pass = 0; pass < 8; ++pass) {
      const uint mixed = left ^ (scramble(scramble(right + (uint)key) + (uint)(key >> 32) + pass) & mask);
      left = right;
      right = mixed;
    }
    index = left << half_bits | right;
  } while (index >= count);
  return index;
}

// A work-group for each row of the result, which starts at place `first` of the order.
kernel void shuffle_rows(uint first, uint count, ulong key, uint fours, uint target_width,
                         global const real4* restrict inputs, global const real* restrict targets,
                         global real4* restrict picked_inputs, global real* restrict picked_targets) {
  const ulong to = get_group_id(0);
  const ulong from = shuffled(first + get_group_id(0), count, key);
  for (uint i = get_local_id(0); i < fours; i += get_local_size(0))
    picked_inputs[to * fours + i] = inputs[from * fours + i];
  for (uint i = get_local_id(0); i < target_width; i += get_local_size(0))
    picked_targets[to * target_width + i] = targets[from * target_width + i];
}
