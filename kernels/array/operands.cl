// The operands of an expression, which the host lists as
//   ARRAYS(X)   X(name, type, repeated) for each array; a repeated one has one column, which serves them all
//   SCALARS(X)  X(name, type) for each scalar
// The place of an array is its offset (x) and its row stride (y), in elements.

#define ARRAY_PARAMETER(name, type, repeated) global const type *name, ulong2 name##_place,
#define SCALAR_PARAMETER(name, type) type name,
#define OPERAND_PARAMETERS ARRAYS(ARRAY_PARAMETER) SCALARS(SCALAR_PARAMETER)

#define ARRAY_ARGUMENT(name, type, repeated) name, name##_place,
#define SCALAR_ARGUMENT(name, type) name,
#define OPERAND_ARGUMENTS ARRAYS(ARRAY_ARGUMENT) SCALARS(SCALAR_ARGUMENT)

// One pack of each operand.
#define ARRAY_FIELD(name, type, repeated) PACK(type) name;
#define SCALAR_FIELD(name, type) PACK(type) name;
typedef struct {
  ARRAYS(ARRAY_FIELD)
  SCALARS(SCALAR_FIELD)
} Packs;

INLINE ulong row_start(ulong2 place, ulong row) { return place.x + row * place.y; }

#define LOAD_ARRAY(name, type, repeated)                                 \
  in->name = repeated ? (PACK(type))(name[row_start(name##_place, row)]) \
                      : load_##type(name + row_start(name##_place, row) + column, count);
#define LOAD_SCALAR(name, type) in->name = (PACK(type))(name);

INLINE void load_packs(OPERAND_PARAMETERS ulong row, ulong column, int count, Packs* in) {
  ARRAYS(LOAD_ARRAY)
  SCALARS(LOAD_SCALAR)
}
