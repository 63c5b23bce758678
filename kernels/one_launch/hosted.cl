// One row from the host and back, through a board in host memory: the mailbox
// (strategies/one_launch/mailbox.hpp).
//
// With RESIDENT the kernel stays for pass after pass, its weights in registers, until a wait ends in vain. A
// work-group that gives up says so on both boards: the others then leave, and the host takes another way. So
// does one that meets a bad index, and it sends nothing.

typedef struct {
  ulong session, patience;
  uint tag, unused[3];
#if ARGUMENT_WORDS
  uint4 inputs[ARGUMENT_WORDS / 4];
#endif
} request;

// Reading host memory is slow. With RELAYS the first work-group does nothing but pass the inputs on.
#define READ_MAILBOX receive(mailbox, 0, INPUT_WORDS, tag, limit, ITEM == 0, words, &late);
#if ARGUMENT_WORDS
#define TAKE_INPUTS FOR_OWN(i, 0, ARGUMENT_WORDS / 4) vstore4(call.inputs[i], i, (local uint*)words);
#elif RELAYS
#define TAKE_INPUTS RECEIVE(0, INPUT_WORDS)
#else
#define TAKE_INPUTS READ_MAILBOX
#endif

#define SEND_TO(to, place, size, own) \
  if (!bad) send(to, place, size, own, tag, words);
#define SEND(place, size, own) SEND_TO(exchange, place, size, own)
#define DELIVER_REALS(port, place, width, own) SEND_TO(mailbox, place, sizeof(real) / 4, own)
#define DELIVER_INTEGERS(port, place, width, own) SEND_TO(mailbox, place, 2, own)

#define HOSTED_TASK(first, count, HOLDING, WAITING, WORKING) \
  if (group - first < count) {                               \
    const uint slice = group - first;                        \
    held_weights held;                                       \
    HOLDING;                                                 \
    FETCH_REALS;                                             \
    GROUP_BARRIER;                                           \
    for (uint tag = call.tag;; tag += TAG_STEP) {            \
      WAITING;                                               \
      GROUP_BARRIER;                                         \
      if (late) break;                                       \
      WORKING;                                               \
      if (bad) break;                                        \
      if (!RESIDENT) return;                                 \
      GROUP_BARRIER;                                         \
    }                                                        \
  }

KERNEL(GROUP) row_hosted(request call, CONSTANT_PARAMETERS, board exchange, board mailbox) {
  DECLARE_ROW;
  local int late;
  local int bad;
  local int* const bad_index = &bad;
  if (ITEM == 0) late = bad = 0;
  const wait_limit limit = {call.session, call.patience};
  const uint group = get_group_id(0) - RELAYS;
#if RELAYS
  HOSTED_TASK(-1u, 1, , READ_MAILBOX, SEND(0, 1, (column_range)(0, INPUT_WORDS)))
#endif
  FOR_EACH_TASK(HOSTED_TASK)
  if (ITEM == 0) exchange[0] = mailbox[LEFT_PLACE] = limit.session;
}
