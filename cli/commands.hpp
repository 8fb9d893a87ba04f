#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ricci/options.hpp"
#include "ricci/plan.hpp"

namespace ricci::cli {

/// The EXPR argument and those that follow it.
struct Problem {
  std::string expression;
  std::vector<std::string> operands;
};

/// Saves the result in `output`, or prints it if there is none.
void run(const Problem& problem, const Options& options, const std::optional<std::string>& output);

void explain(const Problem& problem, const Options& options, ReportFormat format);

/// Prints the kernel at `position` in the plan, or else all of them.
void emit(const Problem& problem, const Options& options, CodeStage stage, std::optional<std::size_t> position);

}  // namespace ricci::cli
