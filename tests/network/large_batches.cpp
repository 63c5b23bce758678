// Batches that go in chunks, through pinned memory, or without a copy.
#include <cstddef>
#include <span>
#include <vector>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

#include "helpers.hpp"

namespace lamina::test {
namespace {

/// Several chunks of the pipeline, and a last one that is not whole.
constexpr std::size_t large_rows = 100'003;

struct LargeBatch {
  std::vector<float> x = plain_rows(large_rows);
  std::vector<double> expected = reference(plain_model(), x);
};

const LargeBatch& large_batch() {
  static const LargeBatch batch;
  return batch;
}

Network<float> large_network(const Context& context = shared_context(), std::size_t workspace_limit = 0) {
  return Network<float>{context, plain_model(), {.rows = large_rows, .workspace_limit = workspace_limit}};
}

template <class Range>
bool is_large_answer(const Range& y) {
  return relative_error(y, large_batch().expected) <= tolerance<float>;
}

TEST_CASE("a large batch is right in any type, at any address, and in place") {
  Network<float> net = large_network();
  const std::vector<float>& x = large_batch().x;
  CHECK(is_large_answer(net.run(x)));
  CHECK(is_large_answer(net.run(std::vector<double>(x.begin(), x.end()))));

  for (const std::size_t guard : {16U, 1U}) {
    std::vector<float> memory(x.size() + 2 * guard, not_a_number);
    const std::span y = std::span(memory).subspan(guard, x.size());
    net.run(x, y);
    CHECK(is_large_answer(y));
    std::copy(x.begin(), x.end(), y.begin());
    net.run(y, y);
    CHECK(is_large_answer(y));
    CHECK(is_all_nan(std::span(memory).first(guard)));
    CHECK(is_all_nan(std::span(memory).last(guard)));
  }
}

TEST_CASE("new values at the same address are seen") {
  Network<float> net = large_network();
  std::vector<float> x(large_batch().x.size(), not_a_number);
  std::vector<float> y(x.size());
  net.run(x, y);
  CHECK(is_all_nan(y));
  std::copy(large_batch().x.begin(), large_batch().x.end(), x.begin());
  net.run(x, y);
  CHECK(is_large_answer(y));
}

#if __has_include(<sys/mman.h>)
TEST_CASE("an input is never written to, and is not touched after the call") {
  const std::vector<float>& values = large_batch().x;
  for (const std::size_t offset : {0U, 4U}) {
    Network<float> net = large_network();
    const std::size_t bytes = (offset + values.size()) * sizeof(float);
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const std::span x{static_cast<float*>(pages) + offset, values.size()};
    std::copy(values.begin(), values.end(), x.begin());
    REQUIRE(mprotect(pages, bytes, PROT_READ) == 0);
    CHECK(is_large_answer(net.run(x)));
    CHECK(is_large_answer(net.run(x)));
    munmap(pages, bytes);
    CHECK(is_large_answer(net.run(values)));
  }
}
#endif

TEST_CASE("one large tensor may be two inputs, and outputs may be left out") {
  Model model;
  const Value a = model.input("a", 4);
  const Value b = model.input("b", 4);
  model.output("sum", model.apply(Function::add, {a, b}))
      .output("product", model.apply(Function::multiply, {a, b}));
  Network<float> net{shared_context(), model, {.rows = large_rows}};
  const std::span x = std::span(large_batch().x).first(4 * large_rows);
  std::vector<float> expected;
  for (const float value : x) expected.push_back(value * value);
  std::vector<float> product(x.size());
  net.run({{"a", x}, {"b", x}}, {});
  net.run({{"a", x}, {"b", x}}, {{"product", product}});
  CHECK(relative_error(product, expected) == 0);
}

TEST_CASE("a batch of any size stays within the workspace limit") {
  constexpr std::size_t limit = 300'000;
  Network<float> net = large_network(shared_context(), limit);
  const std::vector<float>& x = large_batch().x;
  CHECK(is_large_answer(net.run(x)));
  CHECK(is_large_answer(net.run(std::vector<double>(x.begin(), x.end()))));
  CHECK(answers_as_plain(net, 1000));
  Array<float> on_device{shared_context(), x, plain_width};
  net.submit(on_device, on_device);
  CHECK(is_large_answer(on_device.to_vector()));
  CHECK(net.memory().workspace <= limit);
}

TEST_CASE("a limit below one row's needs runs a row at a time", "[oclgrind]") {
  Network<float> net{shared_context(), plain_model(), {.workspace_limit = 1}};
  const std::size_t at_first = net.memory().workspace;
  const std::vector<double> x = plain_rows<double>(7);
  CHECK(relative_error(net.run(x), reference(plain_model(), x)) <= tolerance<float>);
  CHECK(answers_as_plain(net, 4));
  CHECK(net.memory().workspace <= at_first + 16 * plain_width * sizeof(float));
}

TEST_CASE("batches are right on the application's out-of-order queue") {
  const detail::Device& device = *detail::device_of(shared_context());
  const auto offered =
      detail::device_query<cl_command_queue_properties>(device.facts.id, CL_DEVICE_QUEUE_PROPERTIES);
  if ((offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) LAMINA_SKIP("the device has no such queue");
  Network<float> net = large_network(Context{device.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)});
  const std::vector<float>& x = large_batch().x;
  CHECK(is_large_answer(net.run(x)));
  CHECK(is_large_answer(net.run(std::vector<double>(x.begin(), x.end()))));
  for (const std::size_t rows : {1U, 3U}) CHECK(answers_as_plain(net, rows));
}

}  // namespace
}  // namespace lamina::test
