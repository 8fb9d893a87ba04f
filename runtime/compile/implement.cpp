#include "runtime/compile/implement.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "compiler/ir/generalize.hpp"
#include "compiler/support/parallel.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/recipe/runner.hpp"

namespace ricci::runtime {
namespace {

using codegen::Implementation;

/// A plan with no more different kernels than this has none that is generic.
constexpr std::size_t few_kernels = 32;

// A generic kernel takes a few microseconds more than its own would, and one thread works out each of its sums. So it
// is for steps that are this small, and that are not run so often that compiling would pay.
constexpr double max_tiny_terms = 64;
constexpr double max_tiny_positions = 1 << 14;
constexpr double max_tiny_runs = 1 << 12;

/// Kernels, each only once.
class KernelList {
 public:
  const std::vector<ir::Kernel>& kernels() const { return kernels_; }

  std::size_t add(const ir::Kernel& kernel) {
    std::vector<std::size_t>& alike = by_text_[ir::to_string(kernel)];
    const auto found = std::ranges::find(alike, kernel, [&](std::size_t index) -> auto& { return kernels_[index]; });
    if (found != alike.end()) return *found;
    kernels_.push_back(kernel);
    return alike.emplace_back(kernels_.size() - 1);
  }

 private:
  std::vector<ir::Kernel> kernels_;
  std::map<std::string, std::vector<std::size_t>> by_text_;
};

bool is_tiny(const ir::Kernel& kernel) {
  double positions = 1;
  for (const ir::Extent& extent : kernel.axes) positions *= static_cast<double>(extent.value);
  double outputs = 1;
  for (const ir::AxisId axis : parallel_axes(kernel)) outputs *= static_cast<double>(kernel.axes[axis].value);
  return positions <= max_tiny_positions && positions <= max_tiny_terms * outputs;
}

/// For each step, its generic form if it is to run as that.
std::vector<std::optional<ir::Generalized>> choose_generic(const Draft& draft) {
  const std::vector<double> step_runs = count_runs(draft.loops, draft.steps.size());
  KernelList list;
  std::vector<std::size_t> numbers;
  std::map<std::size_t, double> runs;
  for (std::size_t step = 0; step < draft.steps.size(); ++step) {
    runs[numbers.emplace_back(list.add(draft.steps[step].kernel))] += step_runs[step];
  }
  std::vector<std::optional<ir::Generalized>> generic(draft.steps.size());
  if (runs.size() <= few_kernels) return generic;

  KernelList forms;
  std::map<std::size_t, std::set<std::size_t>> replaced;  // By each form.
  for (std::size_t step = 0; step < generic.size(); ++step) {
    const ir::Kernel& kernel = draft.steps[step].kernel;
    if (runs[numbers[step]] <= max_tiny_runs && is_tiny(kernel)) generic[step] = generalize(kernel);
    if (generic[step]) replaced[forms.add(generic[step]->kernel)].insert(numbers[step]);
  }
  // A form that stands for only one kernel saves no compiling.
  for (std::optional<ir::Generalized>& form : generic) {
    if (form && replaced[forms.add(form->kernel)].size() == 1) form.reset();
  }
  return generic;
}

void bind_parameters(Implementation& implementation, const std::vector<std::int64_t>& parameters) {
  for (codegen::Routine& routine : implementation.routines) {
    routine.schedule = "generic, " + routine.schedule;
    for (codegen::Argument& argument : routine.arguments) {
      if (argument.parameter) argument = {.number = parameters[*argument.parameter]};
    }
    codegen::Geometry& geometry = routine.geometry;
    if (!geometry.grid.axes.empty()) geometry.blocks = count_blocks(std::exchange(geometry.grid, {}), parameters);
  }
}

}  // namespace

std::vector<Implementation> implement(const Draft& draft, const Problem& problem) {
  const std::vector<std::optional<ir::Generalized>> generic = choose_generic(draft);
  KernelList list;
  std::vector<std::size_t> numbers;
  std::vector<std::int64_t> scratch_limits;
  for (std::size_t step = 0; step < generic.size(); ++step) {
    numbers.push_back(list.add(generic[step] ? generic[step]->kernel : draft.steps[step].kernel));
    // The size of a generic kernel's scratch memory would depend on its parameters.
    scratch_limits.resize(list.kernels().size(), generic[step] ? 0 : draft.scratch_limit);
  }

  std::vector<Implementation> distinct(list.kernels().size());
  parallel_for(distinct.size(), [&](std::size_t index) {
    distinct[index] =
        backend_for(problem.target).implement(list.kernels()[index], problem.target, scratch_limits[index]);
  });

  std::vector<Implementation> implementations;
  for (std::size_t step = 0; step < generic.size(); ++step) {
    implementations.push_back(distinct[numbers[step]]);
    if (generic[step]) bind_parameters(implementations.back(), generic[step]->parameters);
  }
  return implementations;
}

}  // namespace ricci::runtime
