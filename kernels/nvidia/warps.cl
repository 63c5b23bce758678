// What every kernel for NVIDIA's GPUs knows of its warps.

#define LANE ((uint)get_local_id(0) % 32)
#define WARP ((uint)get_local_id(0) / 32)
#define LOCAL_ADDRESS(pointer) ((uint)(size_t)(pointer))

// Orders a warp's own use of local memory.
INLINE void sync_warp(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE float warp_sum(float value) {
  UNROLLED (step, 5) {
    float other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;" : "=f"(other) : "f"(value), "r"(16 >> step));
    value += other;
  }
  return value;
}

// A stored number's bits.
#if STORAGE_BITS == 16
typedef ushort Element;
#else
typedef uint Element;
#endif

// FOR_EACH_LAYER lists (layer, depth, columns, first weight), with the weights counted in uint4 from WEIGHTS.
// They may follow the constants in one buffer: see strategies/nvidia/chain_arguments.hpp.
#define INPUT_PARAMETERS uint rows, global const storage *restrict x, ulong x_offset
#define RESULT_PARAMETERS global storage *restrict y, ulong y_offset, EPILOGUE_PARAMETERS
#ifdef FIRST_WEIGHT
#define CHAIN_PARAMETERS INPUT_PARAMETERS, RESULT_PARAMETERS
#define WEIGHTS ((global const uint4*)(reals + FIRST_WEIGHT))
#else
#define CHAIN_PARAMETERS INPUT_PARAMETERS, global const uint4 *restrict own_weights, RESULT_PARAMETERS
#define WEIGHTS own_weights
#endif
