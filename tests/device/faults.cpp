// Each OpenCL call fails in turn.
#include "helpers.hpp"

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include <lamina/train.hpp>

namespace lamina::test {
namespace {

/// Runs `attempt` with its first call failing, then its second, and so on. It may get round the failure, and
/// returns whether its result is right; or it throws an Error, with no transfer still running. Then `recover`
/// runs with no failure. Nothing may leak. Returns the names of the calls that failed.
template <class Attempt, class Recover>
std::set<std::string_view> fail_each_call(const Attempt& attempt, const Recover& recover) {
  REQUIRE(attempt());  // This builds the programs, which then stay.
  recover();
  const std::size_t objects = live_objects();
  std::set<std::string_view> names;
  for (std::size_t call = 1;; ++call) {
    const Watch watch{
        {.failing_call = call, .failure = call % 2 == 0 ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY}};
    bool right = true;
    try {
      right = attempt();
    } catch (const Error& error) {
      INFO("call " << call << ", " << watch->failed << ": " << error.what());
      REQUIRE(!watch->failed.empty());
      REQUIRE(watch->transferring.empty());
    }
    INFO("call " << call << ", " << watch->failed);
    driver().pretence = {};
    REQUIRE(right);
    recover();
    REQUIRE(live_objects() == objects);
    if (watch->failed.empty()) return names;
    names.insert(watch->failed);
  }
}

/// The same for a Network from its making to `use`, which must work on it after any failure.
template <class Use>
std::set<std::string_view> fail_each_call_of_a_network(const Context& context, std::size_t rows,
                                                       const Use& use) {
  const Model model = tiny_model();
  std::optional<Network<float>> net;
  return fail_each_call([&] { return use(net.emplace(context, model, NetworkOptions{.rows = rows})); },
                        [&] {
                          if (net) REQUIRE(use(*net));
                          net.reset();
                        });
}

/// A few rows over and over, since the reference is slow.
struct RepeatedRows {
  explicit RepeatedRows(std::size_t rows) {
    const std::vector<float> some = random_values(7 * std::size_t{4}, 1);
    const std::vector<double> answers = reference(tiny_model(), some);
    for (std::size_t i = 0; i < rows * 4; ++i) x.push_back(some[i % some.size()]);
    for (std::size_t i = 0; i < rows; ++i) expected.push_back(answers[i % answers.size()]);
  }

  bool operator()(Network<float>& net) const {
    const std::vector<float> y = net.run(x);
    driver().record.transferring.clear();  // Events say that they are over, which the layer does not follow.
    return relative_error(y, expected) <= tolerance<float>;
  }

  std::vector<float> x;
  std::vector<double> expected;
};

Context context_that_shares_memory(cl_bool shares) {
  const Watch watch{Pretence{}.answer(CL_DEVICE_HOST_UNIFIED_MEMORY, shares)};
  return fresh_context();
}

TEST_CASE("any call may fail while a Context is made") {
  const std::size_t count = devices().size();
  CHECK(fail_each_call([&] { return devices().size() <= count; }, [] {}).contains("clGetDeviceIDs"));
  CHECK(fail_each_call([] { return !fresh_context().device().name.empty(); }, [] {})
            .contains("clGetDeviceInfo"));
  const std::size_t objects = live_objects();
  for (const char* call : {"clCreateContext", "clCreateCommandQueue", "clGetCommandQueueInfo"}) {
    const Watch watch{{.refusals = {{call, CL_OUT_OF_HOST_MEMORY}}}};
    CHECK_ERROR(Context{}, MemoryError, "the host is out of memory");
    CHECK(live_objects() == objects);
  }
}

TEST_CASE("any call may fail while a program is built, stored and loaded") {
  const detail::Device& device = *detail::device_of(shared_context());
  const auto failed = fail_each_call(
      [&] {
        const TempDir folder;
        const detail::DiskCache disk{folder.path(), "device", SIZE_MAX};
        const auto has_kernel = [&] {
          detail::ProgramCache programs{device.context(), device.facts.id, disk};
          return detail::Kernel{programs.get(answer_source), "answer"}.handle() != nullptr;
        };
        const bool built = has_kernel();
        const bool loaded = has_kernel();
        return built && loaded;
      },
      [] {});
  CHECK(failed.contains("clGetProgramInfo"));
  CHECK(failed.contains("clCreateProgramWithBinary"));
}

TEST_CASE("any call may fail while a Network is loaded and run") {
  for (const std::size_t rows : {1U, 3U}) {
    const auto failed = fail_each_call_of_a_network(shared_context(), rows, RepeatedRows{rows});
    CHECK(failed.contains("clCreateBuffer"));
    CHECK(failed.contains("clEnqueueNDRangeKernel"));
  }
}

TEST_CASE("any call may fail while a large batch is on its way") {
  const RepeatedRows batch{many_rows};
  CHECK(fail_each_call_of_a_network(context_that_shares_memory(CL_FALSE), many_rows, batch)
            .contains("clWaitForEvents"));
  CHECK(!fail_each_call_of_a_network(context_that_shares_memory(CL_TRUE), many_rows, batch).empty());
}

TEST_CASE("any call may fail while a Network is cloned, profiled and run on arrays") {
  const RepeatedRows batch{3};
  const auto failed = fail_each_call_of_a_network(shared_context(), 3, [&](Network<float>& net) {
    const Array<float> x{shared_context(), batch.x, 4};
    Array<float> y{shared_context(), Shape{3, 1}};
    net.clone().enqueue(x, y);
    return !net.profile(3).steps.empty() && relative_error(y.to_vector(), batch.expected) <= tolerance<float>;
  });
  CHECK(failed.contains("clGetEventProfilingInfo"));
}

TEST_CASE("any call may fail while array expressions are computed") {
  const std::vector<float> numbers{1, 2, 3, 4, 5, 6};
  const auto failed = fail_each_call(
      [&] {
        const Array<float> x{shared_context(), numbers, 3};
        Array<float> y{shared_context(), Shape{2, 3}};
        y = x * x + 1;
        return y.to_vector() == std::vector<float>{2, 5, 10, 17, 26, 37} &&
               row_sum(y - x).to_vector() == std::vector<float>{11, 65};
      },
      [] {});
  CHECK(failed.contains("clEnqueueNDRangeKernel"));
}

TEST_CASE("any call may fail while a Trainer is made and learns, and it goes on from sound weights") {
  Model model;
  const Value entry = model.lookup(model.input("input", 1, ElementType::int64), {0.5, -1}, 1);
  model.output("output", add_random_layer(model, entry, 1, Activation::identity, 1));
  const std::vector<int> x{0, 1};
  const std::vector<float> y{1, 2};
  const TrainerOptions options{.optimizer = Backprop{.momentum = 0}, .batch_rows = 1};
  const auto learn = [&](Trainer<float>& trainer) {
    trainer.set_data(x, y);
    trainer.fit(1);
    trainer.step(Array<int>{shared_context(), x, 1}, Array<float>{shared_context(), y, 1});
    return reference(trainer.model(), x);
  };
  Trainer<float> undisturbed{shared_context(), model, options};
  const std::vector<double> expected = learn(undisturbed);

  std::optional<Trainer<float>> trainer;
  const auto failed =
      fail_each_call([&] { return learn(trainer.emplace(shared_context(), model, options)) == expected; },
                     [&] {
                       if (!trainer) return;
                       Trainer<float> fresh{shared_context(), trainer->model(), options};
                       const Array<int> inputs{shared_context(), x, 1};
                       const Array<float> targets{shared_context(), y, 1};
                       for (Trainer<float>* each : {&*trainer, &fresh}) each->step(inputs, targets);
                       REQUIRE(reference(trainer->model(), x) == reference(fresh.model(), x));
                       trainer.reset();
                     });
  CHECK(failed.contains("clEnqueueFillBuffer"));
  CHECK(failed.contains("clEnqueueNDRangeKernel"));
}

TEST_CASE("an update that fails leaves the old weights in place") {
  Network<float> net{shared_context(), tiny_model(1)};
  bool updated = false;
  const auto failed = fail_each_call(
      [&] {
        updated = false;
        net.update(tiny_model(2));
        return updated = true;
      },
      [&] {
        REQUIRE(is_right(net, 1, updated ? 2 : 1));
        net = Network<float>{shared_context(), tiny_model(1)};
      });
  CHECK(failed.contains("clCreateBuffer"));
}

}  // namespace
}  // namespace lamina::test
