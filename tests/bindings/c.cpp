#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "bindings/helpers.hpp"
#include "support/device.hpp"
#include "support/sample_models.hpp"

namespace lamina::test {
namespace {

const std::vector<float> two_rows{1, 2, 3, 4, 5, 7};
const std::vector<float> their_answers{14.5, -2, 35.5, -3};

}  // namespace

TEST_CASE("C runs rows in float and double, after the context and the model are destroyed") {
  const TempDir folder;
  save_onnx(linear_model(), folder / "model.onnx");
  const std::string bytes = read_file(folder / "model.onnx");
  lamina_model* model = nullptr;
  REQUIRE_OK(lamina_model_load_bytes(bytes.data(), bytes.size(), nullptr, &model));
  lamina_network* clone = nullptr;
  REQUIRE_OK(lamina_network_clone(c_network(c_context(), {model, lamina_model_destroy}).get(), &clone));
  const Owned<lamina_network> network{clone, lamina_network_destroy};

  std::vector<float> y(4);
  REQUIRE_OK(lamina_run_float(clone, two_rows.data(), 6, y.data(), 4));
  CHECK(y == their_answers);
  const std::array<double, 3> row{1, 2, 3};
  std::array<double, 2> answer{};
  REQUIRE_OK(lamina_run_double(clone, row.data(), 3, answer.data(), 2));
  CHECK(answer == std::array{14.5, -2.0});
  REQUIRE_OK(lamina_run_float(clone, nullptr, 0, nullptr, 0));
}

TEST_CASE("C lists the ports, and runs by their names") {
  const auto network = c_network(c_context(), c_model(model_with_names()));
  const lamina_port* ports = nullptr;
  std::size_t count = 0;
  REQUIRE_OK(lamina_network_outputs(network.get(), &ports, &count));
  REQUIRE(count == 2);
  CHECK((ports[0].name == std::string{"price"} && ports[0].width == 2 && ports[0].type == LAMINA_FLOAT32));
  REQUIRE(ports[1].label_count == 2);
  CHECK(ports[1].labels[1] == std::string{"the second"});

  const std::array<double, 2> amount{1, 3};
  std::uint8_t size = 1;
  std::array<float, 2> price{};
  std::int32_t dearer = -1;
  const std::array<lamina_input, 2> inputs{
      {{"size", LAMINA_UINT8, &size, 1, 0}, {"amount", LAMINA_FLOAT64, amount.data(), 2, 2}}};
  const std::array<lamina_output, 2> outputs{
      {{"price", LAMINA_FLOAT32, price.data(), 2, 0}, {"dearer", LAMINA_INT32, &dearer, 1, 0}}};
  REQUIRE_OK(lamina_run(network.get(), inputs.data(), 2, outputs.data(), 2));
  CHECK(price == std::array{20.0f, 60.0f});
  CHECK(dearer == 1);

  size = 2;
  CHECK(lamina_run(network.get(), inputs.data(), 2, outputs.data(), 2) == LAMINA_ARGUMENT_ERROR);
  CHECK_STATUS(lamina_run(network.get(), inputs.data(), 1, outputs.data(), 2), LAMINA_ARGUMENT_ERROR,
               "\"amount\" is missing");
  CHECK_STATUS(lamina_run_float(network.get(), price.data(), 2, price.data(), 2), LAMINA_ARGUMENT_ERROR,
               "a model with one input");
}

TEST_CASE("C gives the gradient by the inputs") {
  lamina_model* gradient = nullptr;
  REQUIRE_OK(lamina_model_input_gradient(c_model(linear_model()).get(), 0, &gradient));
  const auto network = c_network(c_context(), {gradient, lamina_model_destroy});
  const std::array<float, 2> vector{10, 1};
  std::array<float, 3> product{};
  const std::array<lamina_input, 2> inputs{
      {{"input", LAMINA_FLOAT32, two_rows.data(), 3, 0}, {"d_output", LAMINA_FLOAT32, vector.data(), 2, 0}}};
  const lamina_output output{"d_input", LAMINA_FLOAT32, product.data(), 3, 0};
  REQUIRE_OK(lamina_run(network.get(), inputs.data(), 2, &output, 1));
  CHECK(product == std::array{11.0f, 20.0f, 29.0f});
}

TEST_CASE("C runs on the caller's queue and buffers, after the caller's event") {
  const Context& own = shared_context();
  lamina_context* context = nullptr;
  REQUIRE_OK(lamina_context_create_on_queue(own.queue()(), &context));
  const auto network = c_network({context, lamina_context_destroy}, c_model(linear_model()));
  const Array<float> x{own, {9, 1, 2, 3, 9, 4, 5, 7}};
  const Array<float> y{own, {0, 0, 0, 0}};
  const lamina_buffer input{nullptr, LAMINA_FLOAT32, x.buffer()(), 2, 1, 4};
  lamina_buffer output{"output", LAMINA_FLOAT32, y.buffer()(), 2, 0, 0};
  REQUIRE_OK(lamina_enqueue(network.get(), &input, 1, &output, 1, nullptr, 0, nullptr));
  CHECK(y.to_vector() == their_answers);

  cl::UserEvent go{own.opencl_context()};
  cl::Event done;
  REQUIRE_OK(lamina_enqueue(network.get(), &input, 1, &output, 1, &go(), 1, &done()));
  CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE);
  go.setStatus(CL_COMPLETE);
  CHECK(done.wait() == CL_SUCCESS);

  const auto enqueue = [&](cl_event after) {
    return lamina_enqueue(network.get(), &input, 1, &output, 1, &after, 1, nullptr);
  };
  CHECK_STATUS(enqueue(nullptr), LAMINA_ARGUMENT_ERROR, "\"wait_for[i]\" is null");
  output.offset = 1;
  CHECK_STATUS(enqueue(go()), LAMINA_ARGUMENT_ERROR, "ends past its buffer");
  output.type = LAMINA_BOOL;
  CHECK_STATUS(enqueue(go()), LAMINA_ARGUMENT_ERROR, "use uint8");
  output.memory = nullptr;
  CHECK(enqueue(go()) == LAMINA_ARGUMENT_ERROR);
}

TEST_CASE("In C, a null or wrong argument is a status") {
  const auto context = c_context();
  const auto model = c_model(linear_model());
  const auto network = c_network(context, model);
  lamina_context* new_context = context.get();
  lamina_model* new_model = nullptr;
  lamina_network* new_network = nullptr;
  const char* name = nullptr;
  const lamina_port* ports = nullptr;
  std::size_t count = 0;
  std::vector<float> y(4);
  const lamina_load_options null_outputs{nullptr, 1, nullptr, 0};
  const lamina_load_options null_output{&name, 1, nullptr, 0};
  const lamina_load_options null_shapes{nullptr, 0, nullptr, 1};

  int position = 0;
  for (const lamina_status status : {
           lamina_context_create(nullptr, nullptr),
           lamina_context_create_for_rank(nullptr, -1, &new_context),
           lamina_context_create_on_queue(nullptr, &new_context),
           lamina_context_device_name(nullptr, &name),
           lamina_context_device_name(context.get(), nullptr),
           lamina_model_load(nullptr, nullptr, &new_model),
           lamina_model_load("model.onnx", nullptr, nullptr),
           lamina_model_load("model.onnx", &null_outputs, &new_model),
           lamina_model_load("model.onnx", &null_output, &new_model),
           lamina_model_load("model.onnx", &null_shapes, &new_model),
           lamina_model_load_bytes(nullptr, 8, nullptr, &new_model),
           lamina_model_input_gradient(nullptr, 0, &new_model),
           lamina_network_create(nullptr, model.get(), nullptr, &new_network),
           lamina_network_create(context.get(), nullptr, nullptr, &new_network),
           lamina_network_clone(nullptr, &new_network),
           lamina_network_inputs(nullptr, &ports, &count),
           lamina_network_outputs(network.get(), nullptr, &count),
           lamina_network_outputs(network.get(), &ports, nullptr),
           lamina_run_float(nullptr, two_rows.data(), 6, y.data(), 4),
           lamina_run_float(network.get(), nullptr, 6, y.data(), 4),
           lamina_run_float(network.get(), two_rows.data(), 6, nullptr, 4),
           lamina_run_float(network.get(), two_rows.data(), 5, y.data(), 4),
           lamina_run_float(network.get(), two_rows.data(), 6, y.data(), 3),
           lamina_run(network.get(), nullptr, 1, nullptr, 0),
           lamina_enqueue(nullptr, nullptr, 0, nullptr, 0, nullptr, 0, nullptr),
           lamina_enqueue(network.get(), nullptr, 0, nullptr, 0, nullptr, 0, nullptr),
       }) {
    CAPTURE(position++);
    CHECK(status == LAMINA_ARGUMENT_ERROR);
  }
  CHECK(new_context == nullptr);
  lamina_context_destroy(nullptr);
  lamina_model_destroy(nullptr);
  lamina_network_destroy(nullptr);

  const auto run = [&](const lamina_input& input) {
    const lamina_output output{nullptr, LAMINA_FLOAT32, y.data(), 4, 0};
    return lamina_run(network.get(), &input, 1, &output, 1);
  };
  CHECK_STATUS(run({nullptr, 0, two_rows.data(), 6, 0}), LAMINA_ARGUMENT_ERROR, "0 is no element type");
  CHECK_STATUS(run({"x", LAMINA_FLOAT32, two_rows.data(), 6, 0}), LAMINA_ARGUMENT_ERROR, "no input \"x\"");
  CHECK_STATUS(run({nullptr, LAMINA_FLOAT32, two_rows.data(), 6, 2}), LAMINA_ARGUMENT_ERROR, "x[rows][3]");
  const lamina_network_options integers{LAMINA_INT8, 0, 0, 0, 0, 0};
  CHECK_STATUS(lamina_network_create(context.get(), model.get(), &integers, &new_network),
               LAMINA_ARGUMENT_ERROR, "int8");
  CHECK_STATUS(lamina_context_create("no such", &new_context), LAMINA_DEVICE_ERROR, "no such");
  CHECK_STATUS(lamina_model_load("absent.onnx", nullptr, &new_model), LAMINA_OTHER_ERROR, "absent.onnx");
  CHECK_STATUS(lamina_model_load_bytes("a,b\n", 4, nullptr, &new_model), LAMINA_MODEL_ERROR, "ONNX");

  std::string message_of_another_thread = "unread";
  std::thread{[&] { message_of_another_thread = lamina_last_message(); }}.join();
  CHECK(message_of_another_thread.empty());
  REQUIRE_OK(run({nullptr, LAMINA_FLOAT32, two_rows.data(), 6, 3}));
  CHECK(y == their_answers);
}

TEST_CASE("C gives the right answers of real models", "[models]") {
  for (const RealModel& real : varied_real_models()) {
    CAPTURE(real.name);
    const ElementType precision = load_onnx(real.file).precision();
    if (precision == ElementType::float64 && !device_has<double>()) continue;
    const lamina_network_options options{0, 7, 0, 0, 0, 0};
    const auto network = c_network(c_context(), c_model(real.file), &options);
    Table given;
    Table got;
    std::vector<lamina_input> inputs;
    std::vector<lamina_output> outputs;
    for (const auto& [name, file] : real.inputs) {
      const std::vector<double>& x = given[name] = npy_numbers(file);
      inputs.push_back({name.c_str(), LAMINA_FLOAT64, x.data(), x.size(), x.size() / 7});
    }
    for (const auto& [name, file] : real.outputs) {
      got[name].resize(npy_numbers(file).size());
      outputs.push_back({name.c_str(), LAMINA_FLOAT64, got[name].data(), got[name].size(), 0});
    }
    REQUIRE_OK(lamina_run(network.get(), inputs.data(), inputs.size(), outputs.data(), outputs.size()));
    for (const auto& [name, file] : real.outputs)
      CHECK(relative_difference(got[name], npy_numbers(file)) <= real_model_tolerance(precision));
  }
}

}  // namespace lamina::test
