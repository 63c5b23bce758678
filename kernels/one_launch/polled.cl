// One row from the host and back, through tagged words in host memory: the mailbox (transfer/mailbox.hpp).
//
// A resident kernel stays for pass after pass, its weights in registers, until a wait ends in vain. A
// work-group then gives up. So does one that meets a bad index, and it sends nothing.
#pragma once

#include "one_launch/exchange.cl"

PARAMETER(INPUT_WORDS);        // The inputs are the first words of the row.
PARAMETER(INPUTS_IN_REQUEST);  // Whether they come with the launch. If not, the host posts them.
PARAMETER(TAG_STEP);           // From one pass to the next.
PARAMETER(ENDED_PLACE);        // Where the host looks for the last session that gave up.

// As RequestHeader in strategies/polled_launch.hpp.
typedef struct {
  ulong session, patience;
  uint tag, unused[3];
#if INPUTS_IN_REQUEST
  uint4 inputs[INPUT_WORDS / 4];
#endif
} Request;

#if INPUTS_IN_REQUEST
INLINE void read_request(const Row* row, const Request* request) {
  FOR_OWN(i, 0, INPUT_WORDS / 4) vstore4(request->inputs[i], i, (local uint*)row->words);
}
#endif

// Reads of one line of host memory queue up, at over a microsecond each, so one work-item watches for the
// end.
INLINE void read_mailbox(const Row* row, const Pass* pass, TaggedWords mailbox) {
  poll_words(row, pass, mailbox, 0, INPUT_WORDS, ITEM == 0);
}

// A barrier must follow.
INLINE void clear_flag(local int* flag) {
  if (ITEM == 0) *flag = 0;
}

// The other work-groups then end too, and the host takes another way.
INLINE void give_up(const Pass* pass, TaggedWords exchange, TaggedWords mailbox) {
  if (ITEM == 0) exchange[STOP_PLACE] = mailbox[ENDED_PLACE] = pass->session;
}
