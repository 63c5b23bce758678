// Passing values between work-groups, and to and from the host. OpenCL promises none of this.
//
// A word travels in 64 bits along with the tag of its pass, so a reader that sees the tag has the word: there
// is no flag, and no order between words to rely on. Every word that is ever sent is sent in every pass, and
// no pass has tag 0.
#pragma once

#include "one_launch/row.cl"

PARAMETER(HEADER);            // Places for other uses, before the one for each word of the row.
PARAMETER(STOP_PLACE);        // The one among them that holds the last session that must end.
PARAMETER(TIMER);             // Whether waits are timed by the device's clock.
PARAMETER(POLL_NANOSECONDS);  // If not, what one poll is taken to last.

typedef volatile global ulong* TaggedWords;

// One row on its way. A wait ends in vain after `patience` nanoseconds or when `session` must end, and then
// sets `late`.
typedef struct {
  uint tag;
  ulong session, patience;
  local int* late;
} Pass;

// The count of polls stands still while the device runs another process, which holds up the sender too.
INLINE ulong nanoseconds(ulong polls) {
#if TIMER
  ulong time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return polls * POLL_NANOSECONDS;
#endif
}

#define WORDS_PER_POLL 4
#define POLLS_PER_CHECK 8

// Whether the `i`th word of a poll exists. The first half is known when compiling.
INLINE bool is_wanted(uint first, uint i, uint count) {
  return i * GROUP < count && first + i * GROUP < count;
}

// Fetches `count` words from `place` on. No two work-items read the same word, and only those that `watch`
// read STOP_PLACE.
INLINE void poll_words(const Row* row, const Pass* pass, TaggedWords from, uint place, uint count,
                       bool watch) {
  volatile local int* late = pass->late;
  const ulong start = nanoseconds(0);
#pragma unroll 1
  for (uint first = ITEM; first < count; first += WORDS_PER_POLL * GROUP) {
    ulong seen[WORDS_PER_POLL];
    for (ulong polls = 1;; ++polls) {
      const bool checks = polls % POLLS_PER_CHECK == 0;
      const ulong stopped = checks && watch ? from[STOP_PLACE] : 0;
      bool complete = true;
      UNROLLED (i, WORDS_PER_POLL) {
        seen[i] =
            is_wanted(first, i, count) ? from[HEADER + place + first + i * GROUP] : upsample(pass->tag, 0u);
      }
      UNROLLED (i, WORDS_PER_POLL) complete &= (uint)(seen[i] >> 32) == pass->tag;
      if (complete) break;
      if (checks && (*late || stopped >= pass->session || nanoseconds(polls) - start > pass->patience)) {
        *late = 1;
        return;
      }
    }
    UNROLLED (i, WORDS_PER_POLL) {
      if (is_wanted(first, i, count)) row->words[place + first + i * GROUP] = (uint)seen[i];
    }
  }
}

// Waits for `count` words that other work-groups send.
INLINE void receive(const Row* row, const Pass* pass, TaggedWords from, uint place, uint count) {
  poll_words(row, pass, from, place, count, true);
}

// Whether all waits of this work-group have succeeded. It is a barrier.
INLINE bool all_arrived(const Pass* pass) {
  group_barrier();
  return !*pass->late;
}

// Sends the columns `own` of the value at `place`, whose elements have `size` words.
INLINE void send(const Row* row, const Pass* pass, TaggedWords to, uint place, uint size, Columns own) {
  FOR_OWN(i, place + own.x * size, place + own.y * size) to[HEADER + i] = upsample(pass->tag, row->words[i]);
}
