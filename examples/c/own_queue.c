/* own_queue MODEL.onnx: a program with its own OpenCL queue and buffers runs rows of ones, and prints the
 * last. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <lamina/lamina.h>

#include <stdio.h>
#include <stdlib.h>

static void check(lamina_status status) {
  if (status == LAMINA_OK) return;
  fprintf(stderr, "%s\n", lamina_last_message());
  exit(EXIT_FAILURE);
}

static void check_opencl(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "an OpenCL call failed with the status %d\n", status);
  exit(EXIT_FAILURE);
}

/* The network keeps what it needs of its context and its model. */
static lamina_network* load(const char* path, cl_command_queue queue, size_t rows) {
  const lamina_network_options options = {.rows = rows};
  lamina_context* context = NULL;
  lamina_model* model = NULL;
  lamina_network* network = NULL;
  check(lamina_context_create_on_queue(queue, &context));
  check(lamina_model_load(path, NULL, &model));
  check(lamina_network_create(context, model, &options, &network));
  lamina_model_destroy(model);
  lamina_context_destroy(context);
  return network;
}

static cl_mem make_buffer(cl_context context, size_t floats) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, floats * sizeof(float), NULL, &status);
  check_opencl(status);
  return buffer;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: own_queue MODEL.onnx\n");
    return 2;
  }

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check_opencl(clGetPlatformIDs(1, &platform, NULL));
  check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check_opencl(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check_opencl(status);

  const size_t rows = 1000;
  lamina_network* network = load(argv[1], queue, rows);
  const lamina_port* input = NULL;
  const lamina_port* output = NULL;
  size_t count = 0;
  check(lamina_network_inputs(network, &input, &count));
  check(lamina_network_outputs(network, &output, &count));

  const lamina_buffer x = {
      .type = LAMINA_FLOAT32, .memory = make_buffer(context, rows * input->width), .rows = rows};
  const lamina_buffer y = {
      .type = LAMINA_FLOAT32, .memory = make_buffer(context, rows * output->width), .rows = rows};

  /* The fill stands for the program's own kernel. The queue keeps the order, so the host waits only to read.
   */
  const float one = 1;
  check_opencl(clEnqueueFillBuffer(queue, x.memory, &one, sizeof one, 0, rows * input->width * sizeof one, 0,
                                   NULL, NULL));
  check(lamina_enqueue(network, &x, 1, &y, 1, NULL, 0, NULL));
  for (size_t i = (rows - 1) * output->width; i < rows * output->width; ++i) {
    float value = 0;
    check_opencl(
        clEnqueueReadBuffer(queue, y.memory, CL_TRUE, i * sizeof value, sizeof value, &value, 0, NULL, NULL));
    printf("%g\n", value);
  }

  lamina_network_destroy(network);
  clReleaseMemObject(x.memory);
  clReleaseMemObject(y.memory);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
