// Finishes the gradient of every parameter, and moves the parameter. All offsets count fours of reals.

// In the order of lamina::Optimizer.
#define ADAM 0
#define RPROP 1
#define BACKPROP 2
#define MANHATTAN 3

// One work-group's share of one parameter, and the terms of that parameter's gradient.
typedef struct {
  uint first, end, first_term, end_term;
} Task;

// Sums that a product left as [line][part][column], for the parameter that starts at `origin`.
typedef struct {
  uint offset, parts, line_length, origin;
} Term;

// What an optimizer remembers of each weight. It is zero at first.
typedef struct {
  real4 first, second;
} State;

// Always in the same order, so the result is the same on every run.
INLINE real4 add_term(Term term, global const real4* sums, uint at) {
  at -= term.origin;
  sums += term.offset + at / term.line_length * term.parts * term.line_length + at % term.line_length;
  real4 total = 0;
#pragma unroll 8
  for (uint part = 0; part < term.parts; ++part) total += sums[part * term.line_length];
  return total;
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
  state->second = clamp(agreement > zero   ? step * grow
                        : agreement < zero ? step * shrink
                                           : step,
                        smallest, largest);
  state->first = agreement < zero ? zero : sign(gradient);
  return -state->first * state->second;
}

INLINE real4 backprop(real4 gradient, State* state, real rate, real momentum) {
  return state->first = momentum * state->first - rate * gradient;
}

INLINE real4 move(uint optimizer, real4 gradient, State* state, REALS(8) settings) {
  if (optimizer == ADAM)
    return adam(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4);
  if (optimizer == RPROP)
    return rprop(gradient, state, settings.s0, settings.s1, settings.s2, settings.s3, settings.s4);
  if (optimizer == BACKPROP) return backprop(gradient, state, settings.s0, settings.s1);
  return -settings.s0 * sign(gradient);
}

// Runs after each chunk of a batch. `totals` carries the gradient from chunk to chunk, and the last one moves
// the weights, leaving in `kept` those whose loss has just proved finite.
kernel void update_weights(uint optimizer, REALS(8) settings, uint is_first_chunk, uint is_last_chunk,
                           global const Task* restrict tasks, global const Term* restrict terms,
                           global const real4* restrict sums, global real4* restrict totals,
                           global real4* restrict weights, global real4* restrict kept,
                           global State* restrict states, global int* faults) {
  const Task task = tasks[get_group_id(0)];
  if (faults[STOPPED]) return;
  for (uint at = task.first + get_local_id(0); at < task.end; at += get_local_size(0)) {
    real4 gradient = is_first_chunk ? (real4)(0) : totals[at];
    for (uint term = task.first_term; term < task.end_term; ++term)
      gradient += add_term(terms[term], sums, at);
    if (!is_last_chunk) {
      totals[at] = gradient;
      continue;
    }
    State state = states[at];
    const real4 before = weights[at];
    const real4 after = before + move(optimizer, gradient, &state, settings);
    kept[at] = before;
    weights[at] = after;
    states[at] = state;
    if (!all(isfinite(gradient) & isfinite(after) & isfinite(state.second)))
      atomic_or(faults + BAD_UPDATE, 1);
  }
}
