// Ports that are tensors in device memory: PORT_PARAMETERS has a pointer and an offset for each.

#define PORT(number, width) (port##number + port##number##_offset + row * (width))

#define LOAD_REALS(port, place, width) FOR_OWN(i, 0, width) REALS_AT(place)[i] = LOAD(PORT(port, width) + i);
#define LOAD_INTEGERS(port, place, width) FOR_OWN(i, 0, width) INTEGERS_AT(place)[i] = PORT(port, width)[i];

#define DELIVER_REALS(port, place, width, own) \
  FOR_OWN(i, (own).x, (own).y) STORE(PORT(port, width) + i, REALS_AT(place)[i]);
#define DELIVER_INTEGERS(port, place, width, own) \
  FOR_OWN(i, (own).x, (own).y) PORT(port, width)[i] = INTEGERS_AT(place)[i];
