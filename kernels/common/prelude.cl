// Names that every program uses.
#pragma once

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Declares a constant that the host must define. If it has not, the build fails here, by name.
#define PARAMETER(name) void parameter_is_defined(char size[sizeof(name)])

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// Arrays stay in registers only if every index is known, which takes both of these.
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (int)(count); ++i)
// For a count that is known only once the function is inlined, by when the compiler may have given up.
#define UNROLLED_UP_TO(i, count, most) \
  UNROLLED (i, most)                   \
    if (i < (int)(count))

// The host defines FIXED_LANES where it does not leave the size of a sub-group to the compiler.
#ifdef FIXED_LANES
#define KERNEL(group_size) \
  kernel __attribute__((reqd_work_group_size(group_size, 1, 1), intel_reqd_sub_group_size(FIXED_LANES))) void
#else
#define KERNEL(group_size) kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void
#endif

#define DIVIDE_UP(count, step) (((count) + (step)-1) / (step))
#define ROUND_UP(count, step) (DIVIDE_UP(count, step) * (step))
