/* lamina for C99: dense neural networks on any OpenCL device.
 *
 * A function that can fail returns a status, and lamina_last_message says why. Handles may be shared between
 * threads, and destroyed in any order. A null pointer to options, or a zero in them, stands for the default.
 */
#ifndef LAMINA_LAMINA_H
#define LAMINA_LAMINA_H

/* NOLINTBEGIN(modernize-*): C++ reads this file too */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Errors ---- */

typedef int lamina_status;
enum {
  LAMINA_OK = 0,
  LAMINA_ARGUMENT_ERROR = 1, /* A null pointer, a wrong length, an unknown name, an index out of range. */
  LAMINA_MODEL_ERROR = 2,    /* A malformed model, or one that lamina does not run. */
  LAMINA_DEVICE_ERROR = 3,   /* No suitable device, or a failed OpenCL call. */
  LAMINA_BUILD_ERROR = 4,    /* The device's compiler refused a kernel. */
  LAMINA_MEMORY_ERROR = 5,   /* Too little memory, on the device or on the host. */
  LAMINA_OTHER_ERROR = 6     /* Any other, such as a file that cannot be read. */
};

/* The message of this thread's last failure, or "". It is valid until the thread's next failure. */
const char* lamina_last_message(void);

/* ---- Element types ---- */

typedef int lamina_type;
enum {
  LAMINA_BOOL = 1, /* One byte, 0 or 1. */
  LAMINA_INT8 = 2,
  LAMINA_UINT8 = 3,
  LAMINA_INT16 = 4,
  LAMINA_UINT16 = 5,
  LAMINA_INT32 = 6,
  LAMINA_UINT32 = 7,
  LAMINA_INT64 = 8,
  LAMINA_UINT64 = 9,
  LAMINA_FLOAT16 = 10,
  LAMINA_FLOAT32 = 11,
  LAMINA_FLOAT64 = 12
};

/* ---- Contexts: a device, a queue and a cache of built programs ---- */

/* What cl_command_queue, cl_mem and cl_event point to, so that OpenCL's headers are not needed. */
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;

typedef struct lamina_context lamina_context;

/* `device` is an index, "gpu", "cpu", or part of a name. Null or "": LAMINA_DEVICE, or else the best one. */
lamina_status lamina_context_create(const char* device, lamina_context** context);

/* For the processes of one machine, numbered from 0. They take turns among the devices like the one that
 * `device` chooses: of its platform and its kind. */
lamina_status lamina_context_create_for_rank(const char* device, int local_rank, lamina_context** context);

/* On the caller's queue, which it retains. The queue may be out-of-order. */
lamina_status lamina_context_create_on_queue(struct _cl_command_queue* queue, lamina_context** context);

/* The name is valid for as long as the context. */
lamina_status lamina_context_device_name(const lamina_context* context, const char** name);

/* Like each destroy function, it accepts null. */
void lamina_context_destroy(lamina_context* context);

/* ---- Models: host data, which needs no device ---- */

typedef struct lamina_model lamina_model;

/* The whole shape of an input that was saved with free lengths, batch included. */
typedef struct lamina_shape {
  const char* input;
  const size_t* lengths;
  size_t rank;
} lamina_shape;

typedef struct lamina_load_options {
  const char* const* outputs; /* The outputs to compute. Default: all that can be computed. */
  size_t output_count;
  const lamina_shape* shapes;
  size_t shape_count;
} lamina_load_options;

/* Reads an ONNX file. */
lamina_status lamina_model_load(const char* path, const lamina_load_options* options, lamina_model** model);

/* Reads an ONNX file from memory, which the model does not refer to afterwards. */
lamina_status lamina_model_load_bytes(const void* bytes, size_t size, const lamina_load_options* options,
                                      lamina_model** model);

/* `model`, extended with a vector-Jacobian product: each real output NAME gets an input d_NAME, and each real
 * input an output d_NAME. With `of_sum` the vector is all ones, and there is no new input. */
lamina_status lamina_model_input_gradient(const lamina_model* model, int of_sum, lamina_model** gradient);

void lamina_model_destroy(lamina_model* model);

/* ---- Networks: a model on a device ---- */

typedef struct lamina_network lamina_network;

typedef struct lamina_network_options {
  lamina_type precision;  /* LAMINA_FLOAT16, LAMINA_FLOAT32 or LAMINA_FLOAT64. Default: the model's own. */
  size_t rows;            /* The batch size to prepare for. Others are prepared when first run. */
  int fast;               /* In float, allows a relative error of up to 2e-3. */
  int resident;           /* Keeps a kernel on the GPU that answers single rows with no launch. */
  size_t workspace_limit; /* Bytes of device memory beside the weights. A larger batch runs in chunks. */
  double tune_seconds;    /* The time to spend tuning for `rows`, unless the cache has the result. */
} lamina_network_options;

/* Uploads the weights and builds the kernels. */
lamina_status lamina_network_create(const lamina_context* context, const lamina_model* model,
                                    const lamina_network_options* options, lamina_network** network);

/* Calls on one network take turns. A clone shares its weights, and runs side by side with it. */
lamina_status lamina_network_clone(const lamina_network* network, lamina_network** clone);

void lamina_network_destroy(lamina_network* network);

/* An input or an output. */
typedef struct lamina_port {
  const char* name;
  size_t width;              /* Elements in one row. */
  lamina_type type;          /* As the model declares it. A call may pass any other. */
  const char* const* labels; /* For text: the values are indices into this list. */
  size_t label_count;
} lamina_port;

/* The list is valid for as long as the network. */
lamina_status lamina_network_inputs(const lamina_network* network, const lamina_port** ports, size_t* count);
lamina_status lamina_network_outputs(const lamina_network* network, const lamina_port** ports, size_t* count);

/* ---- Running on host memory ---- */

/* For a model with one input and one output. The sizes count elements, and make whole rows. */
lamina_status lamina_run_float(lamina_network* network, const float* x, size_t x_size, float* y,
                               size_t y_size);
lamina_status lamina_run_double(lamina_network* network, const double* x, size_t x_size, double* y,
                                size_t y_size);

/* Whole rows in host memory. */
typedef struct lamina_input {
  const char* name; /* Null for the only one. */
  lamina_type type;
  const void* data;
  size_t size; /* In elements. */
  size_t
      width; /* If not 0, the elements that the caller has in a row: the call fails if the model differs. */
} lamina_input;

typedef struct lamina_output {
  const char* name;
  lamina_type type;
  void* data;
  size_t size;
  size_t width;
} lamina_output;

/* All inputs are needed; outputs may be left out. */
lamina_status lamina_run(lamina_network* network, const lamina_input* inputs, size_t input_count,
                         const lamina_output* outputs, size_t output_count);

/* ---- Running on the caller's buffers ---- */

/* Rows in a buffer of the queue's OpenCL context. */
typedef struct lamina_buffer {
  const char* name; /* Null for the only one. */
  lamina_type type;
  struct _cl_mem* memory;
  size_t rows;
  size_t offset; /* Elements before the first row. */
  size_t stride; /* Elements from one row to the next. Default: the width. */
} lamina_buffer;

/* Queues a run behind the events of `wait_for`; the host does not wait. If `done` is not null, it receives an
 * event that the caller releases. */
lamina_status lamina_enqueue(lamina_network* network, const lamina_buffer* inputs, size_t input_count,
                             const lamina_buffer* outputs, size_t output_count,
                             struct _cl_event* const* wait_for, size_t wait_count, struct _cl_event** done);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
