#include <chrono>
#include <thread>

#include <lamina/device/memory.hpp>

#include "array/helpers.hpp"

namespace lamina::test {
namespace {

/// A user event that is completed at the latest when it goes, so that a failed check leaves no queue stuck.
class Gate {
 public:
  explicit Gate(const Context& context)
      : event(detail::create<cl::Event>("clCreateUserEvent", clCreateUserEvent, context.opencl_context()())) {
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open() {
    if (!std::exchange(opened_, true)) clSetUserEventStatus(event(), CL_COMPLETE);
  }

  cl::Event event;

 private:
  bool opened_ = false;
};

bool is_complete(const cl::Event& event) {
  return detail::query<cl_int>(clGetEventInfo, event(), cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS}) ==
         CL_COMPLETE;
}

Model square_chain() { return random_chain({6, 9, 6}, Activation::tanh); }

/// A recurrent cell: "state" and "x" give "next" and "y".
Model recurrent_cell() {
  Model model;
  const Value x = model.input("x", 2);
  const Value state = model.input("state", 4);
  model.output("next", random_dense(model, model.concat({x, state}), 4, Activation::tanh, 1));
  model.output("y", random_dense(model, state, 1, Activation::identity, 2));
  return model;
}

}  // namespace

TEST_CASE("enqueue runs between arrays of any type and layout", "[oclgrind]") {
  const Context& context = shared_context();
  const Model model = square_chain();
  Network<float> net{context, model, {.rows = 5}};
  const auto pixels = uniform<std::uint8_t>(std::size_t{5} * 6, 0, 4);
  const std::vector<double> right = reference(model, pixels);

  Array<float> rows{context, pixels, 6};
  detail::wait_for(net.enqueue(rows, rows));
  CHECK(relative_error(rows.to_vector(), right) < tolerance<float>);

  const Array<float> wide{context, std::vector<float>(std::size_t{5} * 9, -7), 9};
  net.submit(Array{context, pixels, 6}, wide.slice_columns(1, 6));
  CHECK(relative_error(wide.slice_columns(1, 6).to_vector(), right) < tolerance<float>);
  CHECK(wide.slice_columns(7, 2).to_vector() == std::vector<float>(10, -7));

  const std::size_t buffers = detail::device_of(context)->buffers_created;
  net.submit(rows, rows);
  detail::wait_for(net.enqueue(rows.slice_rows(0, 0), rows.slice_rows(0, 0)));
  CHECK(detail::device_of(context)->buffers_created == buffers);
}

TEST_CASE("a pipeline on the application's queue waits for events, and the host does not") {
  const Context& owner = shared_context();
  const cl_command_queue_properties properties = GENERATE(
      cl_command_queue_properties{0}, cl_command_queue_properties{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE});
  const auto offered = detail::device_query<cl_command_queue_properties>(detail::device_of(owner)->facts.id,
                                                                         CL_DEVICE_QUEUE_PROPERTIES);
  if ((offered & properties) != properties) LAMINA_SKIP("the device has no out-of-order queues");
  const Context context{detail::device_of(owner)->new_queue(properties), {.cache_dir = ""}};
  const Model model = square_chain();
  const std::size_t rows = 300;
  Network<float> net{context, model, {.rows = rows}};

  // The input is right only once the application's own queue has written it, just before the gate opens.
  const std::vector<float> x = random_values(rows * 6, 1);
  Array<float> mine{owner, std::vector<float>(x.size(), nan_value), 6};
  const Array<float> in{context, mine.buffer(), {.rows = rows, .width = 6}};
  Array<float> hidden{context, in.shape()};
  Array<float> out{context, in.shape()};
  Array<float> sums{context, Shape{rows}};
  Gate gate{context};
  if (GENERATE(false, true)) {
    net.enqueue(in, hidden, gate.event);
  } else {
    const std::vector<cl::Event> copied{out.assign(in * 1, {gate.event})};
    net.enqueue(out, hidden, copied);
  }
  hidden *= 1;
  net.submit(hidden, out);
  const cl::Event done = sums.assign(row_sum(out));
  detail::device_of(context)->queue.flush();
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  CHECK_FALSE(is_complete(done));

  mine.write(x);
  owner.finish();
  gate.open();
  detail::wait_for(done);
  const std::vector<double> y = reference(model, reference(model, x));
  std::vector<double> right(rows);
  for (std::size_t i = 0; i < y.size(); ++i) right[i / 6] += y[i];
  CHECK(relative_error(Array<float>{owner, sums.buffer(), {.rows = rows}}.to_vector(), right) <
        tolerance<float>);
}

TEST_CASE("a recurrent state stays on the device, in one array", "[oclgrind]") {
  const Context& context = shared_context();
  const Model model = recurrent_cell();
  Network<float> net{context, model, {.rows = 3}};
  const std::vector<float> x = random_values(std::size_t{3} * 2, 1);
  const Array<float> input{context, x, 2};
  Array<float> state{context, std::vector<float>(std::size_t{3} * 4), 4};
  Array<float> y{context, Shape{3}};
  std::vector<double> right_state(std::size_t{3} * 4);
  std::vector<double> right_y(3);
  for (int step = 0; step < 4; ++step) {
    net.enqueue({{"state", state}, {"x", input}}, {{"y", y}, {"next", state}});
    reference(model, {{"x", x}, {"state", std::vector(right_state)}},
              {{"next", right_state}, {"y", right_y}});
  }
  CHECK(relative_error(state.to_vector(), right_state) < tolerance<float>);
  CHECK(relative_error(y.to_vector(), right_y) < tolerance<float>);

  net.submit({{"x", input}, {"state", state}}, {{"y", y}});
  reference(model, {{"x", x}, {"state", right_state}}, {{"y", right_y}});
  CHECK(relative_error(y.to_vector(), right_y) < tolerance<float>);
}

TEST_CASE("an output that another is computed from may be a write-only buffer", "[oclgrind]") {
  const Context& context = shared_context();
  Model model;
  const Value scores = model.apply(Function::negate, {model.input("x", 2)});
  model.output("scores", scores).output("label", model.reduce(Reduction::argmax, scores));
  Network<float> net{context, model, {.rows = 2, .strategy = "row_reduce"}};
  const cl::Buffer write_only =
      detail::make_buffer(*detail::device_of(context), 4 * sizeof(float), CL_MEM_WRITE_ONLY);
  Array<float> y{context, write_only, ViewLayout{2, 2}};
  Array<std::int64_t> labels{context, Shape{2}};
  net.submit({{"x", Array<float>{context, {1, 2, 4, 3}, 2}}}, {{"scores", y}, {"label", labels}});
  CHECK(y.to_vector() == std::vector<float>{-1, -2, -4, -3});
  CHECK(labels.to_vector() == std::vector<std::int64_t>{0, 1});
}

TEST_CASE("an index outside its table gives NaN in that row alone", "[oclgrind]") {
  const Context& context = shared_context();
  Model model;
  const Value entry = model.lookup(model.input("token", 1, ElementType::int64), {1, 2, 3, 4}, 2);
  model.output("y", model.dense(entry, 1, {1, 10}, {}, Activation::relu));
  Network<float> net{context, model};
  Array<float> y{context, Shape{4}};
  net.submit(Array<int>{context, {1, 2, 0, INT32_MIN}}, y);
  const std::array<float, 4> right{43, nan_value, 21, nan_value};
  CHECK(worst_error(y.to_vector(), [&](std::size_t i) { return right[i]; }) == 0);
  CHECK(net.run(std::vector{0}) == std::vector<float>{21});
}

TEST_CASE("enqueue refuses bad arrays before it runs anything") {
  const Context& context = shared_context();
  Network<float> net{context, recurrent_cell(), {.rows = 3}};
  const Array<float> x{context, Shape{2, 2}};
  const Array<float> memory{context, std::vector<float>(12, -7), 4};
  Array<float> state = memory.slice_rows(0, 2);
  const auto refusal = [&](std::initializer_list<ArrayOutput> outputs) -> std::string {
    try {
      net.enqueue({{"x", x}, {"state", state}}, outputs);
    } catch (const ArgumentError& error) {
      return error.what();
    }
    return "none";
  };
  CHECK_THAT(refusal({{"next", memory.slice_rows(1, 2)}}), ContainsSubstring("overlaps the input \"state\""));
  CHECK_THAT(refusal({{"next", memory.slice_rows(2, 1)}}), ContainsSubstring("pass 2 rows of 4"));
  CHECK_THAT(refusal({{"y", state}}), ContainsSubstring("pass 2 rows of 1"));
  CHECK_THAT(refusal({{"z", state}}), ContainsSubstring("no output \"z\""));
  CHECK_THAT(refusal({{"y", Array<float>{Context{}, Shape{2}}}}),
             ContainsSubstring("\"y\" belongs to another"));
  CHECK_THAT(refusal({{"y", Array<float>{}}}), ContainsSubstring("no memory"));
  Array<float> next{context, Shape{2, 4}};
  CHECK_THAT(refusal({{"next", next}, {"y", next.slice_columns(3, 1)}}),
             ContainsSubstring("\"next\" and \"y\""));
  CHECK_THROWS_WITH(net.submit({{"x", x}}, {{"next", state}}), ContainsSubstring("\"state\" is missing"));
  CHECK_THROWS_WITH(net.submit(x, state), ContainsSubstring("takes names"));
  CHECK(memory.to_vector() == std::vector<float>(12, -7));
}

}  // namespace lamina::test
