// lamina: dense neural networks on any OpenCL device. Everything but ONNX and training.
#pragma once

#include <lamina/array.hpp>
#include <lamina/context.hpp>
#include <lamina/export.hpp>
#include <lamina/host_network.hpp>
#include <lamina/layers.hpp>
#include <lamina/members.hpp>
#include <lamina/model/model.hpp>
#include <lamina/network.hpp>
#include <lamina/reference.hpp>
