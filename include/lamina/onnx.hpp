// All of lamina.hpp, and ONNX files. Needs protozero.
#pragma once

#include <lamina/lamina.hpp>
#include <lamina/onnx/load.hpp>
#include <lamina/onnx/save.hpp>
