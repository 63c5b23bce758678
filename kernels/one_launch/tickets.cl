// For work-groups that wait for each other with no host to watch over them.
//
// A work-group draws a ticket when it starts, and the ticket says what it does. It waits only for lower
// tickets, whose work-groups have therefore started. If a wait ends in vain all the same, it computes the
// whole row alone, and sends and stores everything.
#pragma once

#include "one_launch/exchange.cl"

PARAMETER(GROUPS);  // Tickets in a pass.

// The counter holds the pass above TICKET_BITS, and the next ticket below.
#define TICKET_BITS 24
#define COUNTER_PLACE 1

INLINE uint ticket_of(uint count) { return count % (1u << TICKET_BITS); }
INLINE uint tag_of(uint count) { return (count >> TICKET_BITS) + 1; }

// The last work-item gets the count. The inputs can be loaded while it is on its way.
INLINE uint draw_ticket(TaggedWords exchange) {
  if (ITEM != GROUP - 1) return 0;
  volatile global uint* counter = (volatile global uint*)(exchange + COUNTER_PLACE);
  const uint count = atomic_inc(counter);
  if (ticket_of(count) == GROUPS - 1) atomic_add(counter, (1u << TICKET_BITS) - GROUPS);
  return count;
}

// Gives that count to every work-item, and clears `late`.
INLINE uint share_ticket(uint drawn, local uint* count, local int* late) {
  if (ITEM == GROUP - 1) {
    *count = drawn;
    *late = 0;
  }
  group_barrier();
  return *count;
}
