#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

std::vector<double> count_step_runs(const Recipe& recipe) {
  const std::vector<double> launch_runs = count_runs(recipe.loops, recipe.launches.size());
  std::vector<double> runs(recipe.steps.size(), 1);
  for (std::size_t launch = 0; launch < launch_runs.size(); ++launch) {
    runs[recipe.launches[launch].step] = launch_runs[launch];
  }
  return runs;
}

}  // namespace ricci::runtime
