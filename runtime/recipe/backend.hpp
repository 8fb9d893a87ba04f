#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/analysis/cost_model.hpp"
#include "compiler/blocks/kernels.hpp"
#include "ricci/plan.hpp"
#include "runtime/recipe/device_calls.hpp"
#include "runtime/recipe/runner.hpp"
#include "runtime/recipe/shipped.hpp"

namespace ricci::runtime {

/// What a back end writes in each recipe that it makes now. `Recipe` explains the fields.
struct Provenance {
  std::string builder{};
  std::string compiler{};
  std::string kernel_library{};
  std::vector<std::string> features{};
};

struct NamedText {
  std::string name{};
  std::string text{};
};

/// The best that a device can do.
struct Ceilings {
  double cycles_per_second = 0;  ///< For the CPU, those of all the threads together.
  double bytes_per_second = 0;
  double launch_seconds = 0;
  std::int64_t threads = 1;          ///< Of the CPU.
  std::int64_t planned_threads = 1;  ///< Those that predictions count on.
};

/// How a back end tries kernels out, for `Options::tune`.
struct Tuner {
  /// At most `count` different implementations that are worth timing, of which the first is the untuned one.
  std::vector<codegen::Implementation> (*shortlist)(const ir::Kernel& kernel, const std::string& target,
                                                    std::int64_t scratch_limit, std::size_t count);
};

/// How a back end runs a whole stage of a block-sparse einsum in one launch.
struct Grouped {
  codegen::Routine (*routine)(const std::string& target, blocks::Kernel kernel, DType type);
  std::int64_t (*multiprocessors)(const std::string& target);
};

/// All that the rest of the runtime sees of a back end. Any thread may call any of it.
struct Backend {
  /// Whether a target's name is for this back end to read, and perhaps to refuse.
  bool (*serves)(std::string_view target);

  /// The targets whose stored plans can stand in for those of this one, from the best. The first is itself.
  std::vector<std::string> (*stored_targets)(const std::string& target);

  /// The device that is meant if options name only a target, if any is.
  std::optional<Device> implied_device;

  /// A device to time kernels of the target on. Throws if there is none.
  Device (*find_device)(const std::string& target);

  /// Throws for a target that it does not know.
  compiler::CostModel (*costs)(const std::string& target);

  /// The cost model's choice.
  codegen::Implementation (*implement)(const ir::Kernel& kernel, const std::string& target, std::int64_t scratch_limit);

  /// The cycles that a kernel's flops take at the best rate, on a whole GPU or on one core.
  double (*least_cycles)(const ir::Kernel& kernel, const std::string& target);

  /// For work that touches so many bytes, with `RunOptions::threads`. It may take a moment to measure them.
  Ceilings (*ceilings)(const std::string& target, double bytes, int threads);

  /// Throws for a launch that is past the back end's limits.
  void (*check_launch)(const codegen::Geometry& geometry);

  codegen::Binary (*compile)(const std::string& source, const std::string& target);

  /// Two lines with all that a binary depends on apart from its source and its target. The first names the compiler.
  std::string (*compiler_identity)();

  /// Tells kinds of binary apart in the keys of plans, without loading the compiler. Empty if there is only one.
  std::string (*binary_format)();

  Provenance (*provenance)(const std::string& target);

  /// Whether a kernel in a plan of revision 1 has a pattern that its compiler is known to get wrong.
  bool (*may_be_miscompiled)(const Recipe& recipe);

  /// Touches no device until it is called.
  Runner (*make_runner)(const std::shared_ptr<const Recipe>& recipe);

  /// The shape-free kernels that serve a target, if any were built. It loads no compiler.
  std::optional<Shipped> (*shipped)(const std::string& target);

  /// The runner of one of those.
  Runner (*make_shipped_runner)(Recipe recipe);

  /// About how long a kernel takes to generate and compile: one for a tiny step, and one for a large step.
  std::array<double, 2> compile_seconds;

  /// A launch's code at a stage other than `ir` and `source`. Throws for a stage that the back end lacks.
  std::string (*code)(const Recipe& recipe, const Launch& launch, CodeStage stage);

  /// For `explain`: "blocks: 128, threads: 256".
  std::string (*describe_resources)(const Recipe& recipe, const Launch& launch);

  /// For a dump: a launch's own files, and those that every source may include.
  std::vector<NamedText> (*kernel_files)(const Recipe& recipe, const Launch& launch);
  std::vector<NamedText> (*headers)();

  const Tuner* tuner;      ///< Null if tuning changes nothing.
  const Grouped* grouped;  ///< Null if it runs each task by itself.
  const DeviceCalls* devices;
};

}  // namespace ricci::runtime
