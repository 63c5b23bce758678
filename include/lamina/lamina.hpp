// lamina: dense neural networks on any OpenCL device. Everything but ONNX and training.
#pragma once

#include <lamina/array/functions.hpp>
#include <lamina/array/reductions.hpp>
#include <lamina/device/context.hpp>
#include <lamina/emit/export.hpp>
#include <lamina/model/model.hpp>
#include <lamina/model/reference.hpp>
#include <lamina/network.hpp>
