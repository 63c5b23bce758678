#pragma once

#include <string>

#include <lamina/base/api.hpp>
#include <lamina/export_options.hpp>
#include <lamina/model/model.hpp>

namespace lamina {

/// A small model, weights included, as OpenCL C 1.2 text that defines
/// `void name(const float* input0, ..., float* output0, ...)`, for a work-item to call on one row in its
/// private memory. The parameters follow the order of the model's ports, and integers are `long`.
LAMINA_API std::string export_opencl(const Model& model, const ExportOptions& options = {});

}  // namespace lamina

#ifndef LAMINA_COMPILED
#include <lamina/impl/export.hpp>
#endif
