// Copies rows between two buffers that may differ in element type and stride.

#include "common/prelude.cl"

PARAMETER(FROM);  // The element types.
PARAMETER(TO);
PARAMETER(ITEM_ELEMENTS);  // Consecutive elements for each work-item.
#if !defined(LOAD_ELEMENT) || !defined(STORE_ELEMENT)
#error "LOAD_ELEMENT(from) and STORE_ELEMENT(to, value), which convert, are needed"
#endif

kernel void copy_rows(uint elements, uint width, global const FROM* from, ulong from_offset,
                      ulong from_stride, global TO* to, ulong to_offset, ulong to_stride) {
  const uint first = get_global_id(0) * ITEM_ELEMENTS;
  uint row = first / width;
  uint column = first % width;
  for (uint element = first; element < min(first + ITEM_ELEMENTS, elements); ++element) {
    STORE_ELEMENT(to + to_offset + row * to_stride + column,
                  LOAD_ELEMENT(from + from_offset + row * from_stride + column));
    if (++column == width) {
      column = 0;
      ++row;
    }
  }
}
