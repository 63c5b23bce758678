// Passing values between work-groups, and to and from the host. OpenCL promises none of this.
//
// A word travels in 64 bits along with the tag of its pass, so a reader that sees the tag has the word: there
// is no flag, and no order between words to rely on. A board has a place for each word of the row, after
// HEADER places for other uses. Every word that is ever sent is sent in every pass, and no pass has tag 0.

typedef volatile global ulong* board;

// A wait ends after `patience` nanoseconds, or once the board's first place reaches `session`.
typedef struct {
  ulong session, patience;
} wait_limit;

// With TIMER the device's clock, and otherwise an estimate from the number of polls. That one stands still
// while the device runs another process, which holds up the sender too.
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
// The first half is known when compiling.
#define IS_WANTED(i) (i * GROUP < count && first + i * GROUP < count)

// Fetches `count` words from `place` on, or else sets `late`. Reads of one line of host memory take turns, at
// over a microsecond each, so no two work-items read the same word, and only those that `watch` read the
// board's first place.
INLINE void receive(board from, uint place, uint count, uint tag, wait_limit limit, bool watch,
                    local word* words, volatile local int* late) {
  const ulong start = nanoseconds(0);
#pragma unroll 1
  for (uint first = ITEM; first < count; first += WORDS_PER_POLL * GROUP) {
    ulong seen[WORDS_PER_POLL];
    for (ulong polls = 1;; ++polls) {
      const bool checks = polls % POLLS_PER_CHECK == 0;
      const ulong ended = checks && watch ? from[0] : 0;
      bool complete = true;
      UNROLLED (i, WORDS_PER_POLL) {
        seen[i] = IS_WANTED(i) ? from[HEADER + place + first + i * GROUP] : upsample(tag, 0u);
      }
      UNROLLED (i, WORDS_PER_POLL) complete &= (uint)(seen[i] >> 32) == tag;
      if (complete) break;
      if (checks && (*late || ended >= limit.session || nanoseconds(polls) - start > limit.patience)) {
        *late = 1;
        return;
      }
    }
    UNROLLED (i, WORDS_PER_POLL) {
      if (IS_WANTED(i)) words[place + first + i * GROUP] = (uint)seen[i];
    }
  }
}

// Sends the columns `own` of the value at `place`, whose elements have `size` words.
INLINE void send(board to, uint place, uint size, column_range own, uint tag, local const word* words) {
  FOR_OWN(i, place + own.x * size, place + own.y * size) to[HEADER + i] = upsample(tag, words[i]);
}

// The steps of which the host writes tasks. FOR_EACH_TASK lists (first work-group, work-groups, what to hold,
// what to wait for, what to do), senders before their receivers.
#define HOLD(layer) hold_weights(&held, layer, slice, weights);
#define RECEIVE(place, count) receive(exchange, place, count, tag, limit, true, words, &late);
#define COMPUTE_SLICE(layer) compute_slice(&held, layer, slice, ROW_ARGUMENTS);
#define OWN_SLICE(layer) columns_of_slice(layer, slice)
