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

// A `team` of work-items for each of the places from `first` to `end` of the order.
kernel void shuffle_rows(uint first, uint end, uint count, ulong key, uint packets, uint target_width,
                         uint team, global const uint4* restrict inputs, global const real* restrict targets,
                         global uint4* restrict picked_inputs, global real* restrict picked_targets) {
  const ulong to = get_global_id(0) / team;
  if (first + to >= end) return;
  const ulong from = shuffled(first + to, count, key);
  for (uint i = get_global_id(0) % team; i < packets; i += team)
    picked_inputs[to * packets + i] = inputs[from * packets + i];
  for (uint i = get_global_id(0) % team; i < target_width; i += team)
    picked_targets[to * target_width + i] = targets[from * target_width + i];
}
