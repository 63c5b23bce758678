// Requests of asynchronous copies to local memory.
#pragma once

#include "common/prelude.cl"

// The copies since the last call are one request, even if there are none.
INLINE void end_request(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until this work-item's copies have arrived, but for the `later` newest requests.
#define AWAIT_SLAB(later) asm volatile("cp.async.wait_group %0;" ::"n"(later) : "memory")
