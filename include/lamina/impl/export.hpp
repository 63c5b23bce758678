#pragma once

#include <string>

#include <lamina/emit/export.hpp>
#include <lamina/export.hpp>
#include <lamina/model/scan/unroll.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina {

LAMINA_API std::string export_opencl(const Model& model, const ExportOptions& options) {
  if (!detail::is_identifier(options.name)) {
    throw ArgumentError(detail::cat(
        '"', options.name, "\" cannot name a function; use letters, digits and _, and no digit first"));
  }
  if (options.precision != ElementType::float32 && options.precision != ElementType::float64) {
    throw ArgumentError(detail::cat("a function cannot be exported in ", name_of(options.precision),
                                    "; use float32 or float64"));
  }
  detail::require_ports(model.graph());
  const detail::Graph graph = detail::with_unrolled_scans(model.graph());
  const detail::Graph simplified = detail::with_stored_entries(detail::simplify(graph, options.precision));
  return detail::FunctionExporter{detail::schedule(simplified), options}.text();
}

}  // namespace lamina
