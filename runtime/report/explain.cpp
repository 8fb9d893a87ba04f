#include "compiler/support/fail.hpp"
#include "ricci/plan.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/report/formats.hpp"

namespace ricci {

std::string Plan::explain(ReportFormat format, const ReportOptions& options) const {
  if (!options.measure && (options.device || options.threads != 0)) {
    fail(ErrorKind::argument, "a device and a number of threads are for measuring, and this report measures nothing");
  }
  const runtime::Recipe& recipe = *state_->recipe;
  const runtime::Report report{*this, recipe, options.measure ? std::optional(measure(recipe, options)) : std::nullopt};
  switch (format) {
    case ReportFormat::text:
      return as_text(report);
    case ReportFormat::json:
      return as_json(report);
    case ReportFormat::dot:
      return as_dot(report);
    case ReportFormat::html:
      return as_html(report);
  }
  fail(ErrorKind::argument, "unknown report format {}", static_cast<int>(format));
}

}  // namespace ricci
