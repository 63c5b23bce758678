// Many work-groups run one row between tensors, with no host to watch over them.
//
// A work-group draws a ticket when it starts, and the ticket says what it does. It waits only for lower
// tickets, whose work-groups have therefore started. If a wait ends in vain all the same, it computes the
// whole row alone, and sends and delivers everything.

// The counter holds the pass above TICKET_BITS, and the next ticket below.
#define TICKET_BITS 24
#define COUNTER_PLACE 1

INLINE uint draw_ticket(board exchange) {
  volatile global uint* counter = (volatile global uint*)(exchange + COUNTER_PLACE);
  const uint drawn = atomic_inc(counter);
  if (drawn % (1u << TICKET_BITS) == GROUPS - 1) atomic_add(counter, (1u << TICKET_BITS) - GROUPS);
  return drawn;
}

#define TAKE_INPUTS  // They are loaded while the ticket is on its way.
#define SEND(place, size, own) send(exchange, place, size, own, tag, words);

#define QUEUED_TASK(first, count, HOLDING, WAITING, WORKING) \
  if (ticket - first < count) {                              \
    const uint slice = ticket - first;                       \
    held_weights held;                                       \
    HOLDING;                                                 \
    WAITING;                                                 \
    GROUP_BARRIER;                                           \
    if (!late) {                                             \
      WORKING;                                               \
      return;                                                \
    }                                                        \
  }

KERNEL(GROUP)
row_queued(uint rows, CONSTANT_PARAMETERS FOR_TABLES(global int* bad_index), PORT_PARAMETERS,
           board exchange) {
  DECLARE_ROW;
  local uint drawn;
  local int late;
  const uint row = 0;
  const uint own_draw = ITEM == GROUP - 1 ? draw_ticket(exchange) : 0;
  FETCH_REALS;
  LOAD_INPUTS;
  if (ITEM == GROUP - 1) {
    drawn = own_draw;
    late = 0;
  }
  GROUP_BARRIER;
  const uint ticket = drawn % (1u << TICKET_BITS);
  const uint tag = (drawn >> TICKET_BITS) + 1;
  const wait_limit limit = {1, PATIENCE};
  FOR_EACH_TASK(QUEUED_TASK)
  ALL_STAGES;
}
