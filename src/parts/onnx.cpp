#include <lamina/impl/onnx.hpp>
