#include "cli/commands.hpp"

#include <unistd.h>

#include <sstream>

#include "cli/operands.hpp"
#include "cli/support.hpp"
#include "ricci/ricci.hpp"

namespace ricci::cli {
namespace {

Plan make_plan(const Problem& problem, const Options& options) {
  const std::string expression = read_expression(problem.expression);
  return compile(expression, read_specs(problem.operands, options), options);
}

void print_lines(const std::string& text) { print(text.ends_with('\n') ? text : text + '\n'); }

std::string_view comment_mark(CodeStage stage) {
  if (stage == CodeStage::llvm) return ";";
  return stage == CodeStage::ir || stage == CodeStage::assembly ? "#" : "//";
}

void emit_kernel(const Kernel& kernel, CodeStage stage) {
  const std::string code = kernel.code(stage);
  if (stage != CodeStage::cubin) {
    print_lines(code);
  } else if (isatty(STDOUT_FILENO) == 0) {
    print(code);
  } else {
    refuse("a cubin is binary: send it to a file with '> kernel.cubin', or read it with '--stage sass'");
  }
}

}  // namespace

void run(const Problem& problem, const Options& options, const std::optional<std::string>& output) {
  if (output) refuse_name(*output);
  const std::string expression = read_expression(problem.expression);
  const Tensor result = einsum(expression, read_inputs(problem.operands, options), options);
  if (output) {
    save_npy(*output, result);
  } else {
    std::ostringstream text;
    text << result;
    print_lines(text.str());
  }
}

void explain(const Problem& problem, const Options& options, ReportFormat format) {
  print_lines(make_plan(problem, options).explain(format));
}

void emit(const Problem& problem, const Options& options, CodeStage stage, std::optional<std::size_t> position) {
  const Plan plan = make_plan(problem, options);
  const std::vector<Kernel>& kernels = plan.kernels();
  if (kernels.empty()) refuse("there is no kernel to emit, since the result has no elements");
  if (position && *position >= kernels.size()) {
    refuse("there is no kernel {}: the plan has {}, counted from 0", *position, kernels.size());
  }
  if (position || kernels.size() == 1) {
    emit_kernel(kernels[position.value_or(0)], stage);
    return;
  }
  if (stage == CodeStage::cubin) {
    refuse("the plan has {} kernels, each with its own cubin: choose one with '--kernel N'", kernels.size());
  }
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    print_lines(fmt::format("{}{} kernel {}: {}\n{}", i == 0 ? "" : "\n", comment_mark(stage), i, kernels[i].name(),
                            kernels[i].code(stage)));
  }
}

}  // namespace ricci::cli
