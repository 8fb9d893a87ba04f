#include "compiler/filters/lower_filters.hpp"

#include <algorithm>

#include "compiler/filters/rewriter.hpp"
#include "compiler/ir/traversal.hpp"

namespace ricci::compiler {
namespace {

using filters::Filtered;
using filters::Rewriter;

bool has_filter(const ir::Program& program) {
  return std::ranges::any_of(program.definitions, ir::is_marked, &ir::Definition::body);
}

bool lower_if_empty(Rewriter& rewriter, Filtered filtered) {
  return std::ranges::count(filtered.definition.axes, ir::Extent(0), &ir::Axis::extent) > 0 &&
         lower_to_mask(rewriter, std::move(filtered));
}

}  // namespace

ir::Program lower_filters(ir::Program program, const CostModel& costs) {
  if (!has_filter(program)) return program;
  Rewriter(program,
           {lower_if_empty, filters::keep_product_if_dense, filters::lower_to_window, filters::lower_to_scatter,
            filters::split_alternatives, filters::lower_to_scan, filters::keep_product, filters::lower_to_segment,
            filters::lower_to_covering, filters::lower_to_mask},
           costs)
      .run();
  return program;
}

ir::Program find_scans(ir::Program program) {
  const auto scan_if_basic = [](Rewriter& rewriter, Filtered filtered) {
    return filtered.definition.reduction <= ir::Reduction::max && lower_to_scan(rewriter, std::move(filtered));
  };
  if (has_filter(program)) Rewriter(program, {scan_if_basic}).run();
  return program;
}

}  // namespace ricci::compiler
