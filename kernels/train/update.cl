// Finishes the gradient of every parameter, and moves the parameter. All offsets count fours of reals.

#include "train/faults.cl"
#include "train/packed_copies.cl"

PARAMETER(LARGEST_GROUP);  // The work-group is a power of two up to this.

// In the order of lamina::Optimizer.
#define ADAM 0
#define RPROP 1
#define BACKPROP 2
#define MANHATTAN 3

// One work-group's share of one parameter. The gradient of its first weight is in `parts`, which lie
// `part_size` apart from `sums` on. Where they are many, a `team` of work-items adds up each sum.
typedef struct {
  uint first, end, sums, parts, part_size, team, decays;
  Copies copies;
} Task;

// What an optimizer remembers of each weight. It is zero at first.
typedef struct {
  real4 first, second;
} State;

// Neighbouring work-items are of different teams, so that their loads coalesce.
INLINE uint teams_of(Task task) { return (uint)get_local_size(0) / task.team; }

// Always in the same order, so the result is the same on every run. Only the team's first member gets the
// whole sum.
INLINE real4 add_parts(Task task, global const real4* sums, uint at, local real4* shared) {
  sums += task.sums + (at - task.first);
  real4 own = 0;
#pragma unroll 8
  for (uint part = (uint)get_local_id(0) / teams_of(task); part < task.parts; part += task.team)
    own += sums[part * task.part_size];
#if LARGEST_GROUP > 1
  shared[get_local_id(0)] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) < teams_of(task)) {
    for (uint member = 1; member < task.team; ++member)
      own += shared[member * teams_of(task) + get_local_id(0)];
  }
#endif
  return own;
}

// Each optimizer returns the weights' move. This one's state is the means of the gradient and of its square.
INLINE real4 adam(real4 gradient, State* state, real rate, real fade1, real fade2, real epsilon,
                  real correction) {
  state->first += fade1 * (gradient - state->first);
  state->second += fade2 * (gradient * gradient - state->second);
  return -rate * state->first / (sqrt(state->second) * correction + epsilon);
}

// The state is the last direction and the step. Signs are multiplied, not gradients, which could underflow.
INLINE real4 rprop(real4 gradient, State* state, real first_step, real grow, real shrink, real smallest,
                   real largest) {
  const real4 zero = 0;
  const real4 agreement = sign(gradient) * state->first;
  const real4 step = state->second == zero ? (real4)(first_step) : state->second;
  const real4 changed = agreement > zero ? step * grow : step * shrink;
  state->second = clamp(agreement == zero ? step : changed, smallest, largest);
  state->first = agreement < zero ? zero : sign(gradient);
  return -state->first * state->second;
}

INLINE real4 backprop(real4 gradient, State* state, real rate, real momentum) {
  return state->first = momentum * state->first - rate * gradient;
}

// `decaying` is the weights, or zero for those that weight decay leaves alone.
INLINE real4 move(uint optimizer, real4 gradient, real4 decaying, State* state, REALS(8) settings) {
  if (optimizer == ADAM) {
    return adam(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4) -
           settings.s5 * decaying;
  }
  if (optimizer == RPROP)
    return rprop(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4);
  if (optimizer == BACKPROP)
    return backprop(gradient + settings.s2 * decaying, state, settings.s0, settings.s1);
  return -settings.s0 * sign(gradient);
}

// The scale is as large as half allows: it grows now and then, and falls back after a step that overflowed.
// One that is still too large at its smallest is no longer to blame.
INLINE real adjusted_loss_scale(real scale, bool overflowed, real growth, global int* faults) {
  if (overflowed && scale <= 0x1p-16f) atomic_or(faults + BAD_UPDATE, 1);
  return clamp(scale * (overflowed ? (real)0.25f : growth), (real)0x1p-16f, (real)0x1p24f);
}

// Runs after each chunk of a batch. `totals` carries the gradient from chunk to chunk, and the last one moves
// the weights, leaving in `kept` those whose loss has just proved finite.
kernel void update_weights(uint optimizer, REALS(8) settings, uint is_first_chunk, uint is_last_chunk,
                           uint stamp, real scale_growth, global const Task* restrict tasks,
                           global const real4* restrict sums, global real4* restrict totals,
                           global real4* restrict weights, global real4* restrict kept,
                           global State* restrict states, global int* faults, uint scale_copies,
                           global const uint4* restrict places, TARGET_PARAMETERS) {
  local real4 shared[LARGEST_GROUP];
  const Task task = tasks[get_group_id(0)];
  const bool overflowed = faults[OVERFLOWED_STEP] == (int)stamp;
  const bool stopped = faults[STOPPED] || overflowed;
  // Only a CPU's lone work-item goes round more than once.
  for (uint first = task.first; first < task.end; first += get_local_size(0)) {
    const uint at = first + (uint)get_local_id(0) % teams_of(task);
    real4 gradient = add_parts(task, sums, min(at, task.end - 1), shared);
    if (stopped || at >= task.end || get_local_id(0) >= teams_of(task)) continue;
    if (!is_first_chunk) gradient += totals[at];
    if (!is_last_chunk) {
      totals[at] = gradient;
      continue;
    }
    State state = states[at];
    const real4 before = weights[at];
    const real4 after =
        before + move(optimizer, gradient, task.decays ? before : (real4)(0), &state, settings);
    kept[at] = before;
    weights[at] = after;
    states[at] = state;
    write_copies(task.copies, at, after, places, TARGET_ARGUMENTS);
    if (!all(isfinite(gradient) & isfinite(after) & isfinite(state.second)))
      atomic_or(faults + BAD_UPDATE, 1);
  }
  if (!is_last_chunk || get_global_id(0) != 0) return;
  const real scale = adjusted_loss_scale(weights[0].x, overflowed, scale_growth, faults);
  weights[0].x = scale;
  write_copies((Copies){0, 0, scale_copies}, 0, (real4)(scale), places, TARGET_ARGUMENTS);
}
