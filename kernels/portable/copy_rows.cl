// Copies rows between two buffers that may differ in element type and stride. LOAD_ELEMENT and STORE_ELEMENT
// convert. Work-items take ITEM_ELEMENTS consecutive elements each.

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
