// Copies a matrix, or its transpose, into the panels that portable/panels.cl reads. A work-item takes one
// panel.

#include "common/storage.cl"

KERNEL(1)
pack_panels(uint depth, uint columns, uint panel, uint k_stride, uint column_stride,
            global const real* restrict matrix, global real* restrict panels) {
  const uint first = get_group_id(0) * panel;
  const uint count = min(panel, columns - first);
  matrix += (size_t)first * column_stride;
  panels += (size_t)first * depth;
  for (size_t k = 0; k < depth; ++k) {
    for (size_t i = 0; i < count; ++i) panels[k * panel + i] = matrix[k * k_stride + i * column_stride];
  }
}
