#pragma once

#include <string>

#include <lamina/emit/export.hpp>
#include <lamina/export.hpp>
#include <lamina/model/scan/unroll.hpp>
#include <lamina/model/simplify.hpp>

namespace lamina {

LAMINA_API std::string export_opencl(const Model& model, const ExportOptions& options) {
  detail::require_exportable(model.graph(), options);
  const detail::Graph graph = detail::with_unrolled_scans(model.graph());
  const detail::Graph simplified = detail::with_stored_entries(detail::simplify(graph, options.precision));
  return detail::FunctionExporter{detail::schedule(simplified), options}.text();
}

}  // namespace lamina
