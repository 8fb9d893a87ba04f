#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "codegen/implementation.hpp"
#include "compiler/ir/lowered.hpp"
#include "ricci/options.hpp"
#include "ricci/spec.hpp"
#include "runtime/recipe/signature.hpp"

namespace ricci::runtime {

/// Rises when a fault is mended that stored plans may have. `compile/outdated.cpp` finds those plans.
inline constexpr int current_revision = 2;

/// What tuning found of one implementation of a step.
struct CandidateReport {
  std::string family{};  ///< Of each of its launches, as is the schedule.
  std::string schedule{};
  double predicted_seconds = 0;
  double measured_seconds = 0;
  bool is_chosen = false;
};

/// Something that slows a step down.
struct Note {
  std::string kind{};  ///< "scalar calls", "gathers", "strided access" or "spills".
  std::string text{};
};

/// What reports say of one step of the expression.
struct StepReport {
  std::string description{};
  std::vector<std::string> elided{};
  std::string ir{};
  double flops = 0;  ///< These three are for one run of the step.
  double bytes = 0;
  double predicted_seconds = 0;
  std::vector<std::string> declined{};
  std::set<std::size_t> inputs_read{};
  std::set<std::size_t> steps_read{};  ///< Those whose results it takes.
  std::set<std::size_t> outputs_written{};
  std::vector<CandidateReport> candidates{};  ///< If the plan was tuned. The first is the cost model's choice.
  std::vector<std::string> statements{};      ///< Those that it comes from.
  std::vector<std::string> axes{};            ///< Its kernel's, as in "i,j=64".
  std::vector<Note> notes{};
  double operations = 0;    ///< The flops, with each function weighed by its instructions.
  double least_cycles = 0;  ///< What `Backend::least_cycles` gives.
};

struct Launch {
  std::string name{};
  std::string family{};
  std::string schedule{};
  std::size_t step = 0;
  std::size_t binary = 0;  ///< Its place among both the sources and the binaries.
  std::vector<compiler::Location> arguments{};
  std::vector<codegen::TensorMap> tensor_maps{};
  codegen::Geometry geometry{};
  codegen::Cost cost{};
};

/// A plan as plain data: all that is needed to run and to explain it without the compiler.
struct Recipe {
  int revision = current_revision;
  std::string builder{};   ///< The build of Ricci that made it.
  std::string compiler{};  ///< For a GPU: the NVRTC that was installed then.
  std::string target{};
  std::string kernel_library{};         ///< For a GPU: the one that its sources include.
  std::vector<std::string> features{};  ///< For the CPU: those that its code may use, in order.
  Signature signature{};
  std::vector<Spec> inputs{};  ///< Normalised, as are the outputs.
  std::vector<Spec> outputs{};
  std::vector<Alias> aliases{};
  ir::Checks checks{};
  compiler::Dynamics dynamics{};
  std::int64_t memory_limit = 0;  ///< The room that it had to choose in.
  std::int64_t workspace_bytes = 0;
  std::int64_t largest_position = 0;  ///< That all its gathers can take, for tensors that stand in for the caller's.
  std::vector<StepReport> steps{};
  std::vector<Launch> launches{};
  std::vector<compiler::Loop> loops{};  ///< In order. Their members are launches.
  Order order{};
  std::vector<std::string> sources{};  ///< No two are equal.
  std::vector<codegen::Binary> binaries{};

  /// A launch that overwrites an input without looking at the checks before it, so the host must. Never stored.
  std::optional<std::size_t> unguarded_launch{};
};

/// How often each step runs.
std::vector<double> count_step_runs(const Recipe& recipe);

}  // namespace ricci::runtime
