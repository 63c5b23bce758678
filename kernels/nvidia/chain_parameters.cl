// The parameters of a kernel that runs a chain. Weights are counted in uint4 from WEIGHTS.
#pragma once

#include "nvidia/chain.cl"

PARAMETER(WEIGHTS_APART);  // Whether they have a buffer of their own, or follow the constants in theirs.
PARAMETER(FIRST_WEIGHT);   // In the second case, as an index of `reals`.

#define INPUT_PARAMETERS uint rows, global const storage *restrict x, ulong x_offset
#define RESULT_PARAMETERS global storage *restrict y, ulong y_offset, EPILOGUE_PARAMETERS
#if WEIGHTS_APART
#define CHAIN_PARAMETERS INPUT_PARAMETERS, global const uint4 *restrict own_weights, RESULT_PARAMETERS
#define WEIGHTS own_weights
#else
#define CHAIN_PARAMETERS INPUT_PARAMETERS, RESULT_PARAMETERS
#define WEIGHTS ((global const uint4*)(reals + FIRST_WEIGHT))
#endif
