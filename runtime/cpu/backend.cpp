#include "runtime/cpu/backend.hpp"

#include <ranges>
#include <typeinfo>

#include "compiler/analysis/arithmetic.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/build_id.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/cpu/ceilings.hpp"
#include "runtime/cpu/devices.hpp"
#include "runtime/cpu/function.hpp"
#include "runtime/cpu/host.hpp"
#include "runtime/recipe/launch_order.hpp"

namespace ricci::cpu {
namespace {

using runtime::Launch;
using runtime::Recipe;

/// Changes with the module, with the processor and with LLVM too.
const std::string& builder_identity() {
  const Module& module = load_module();
  static const std::string& identity = *new std::string(  // Outlives the user's static objects.
      runtime::digest(runtime::library_identity() + runtime::build_id(&typeid(module)) + module.identity()));
  return identity;
}

/// The tiles of a plan for other machines are cut for this many cores, and each run shares them among its own threads.
constexpr std::int64_t typical_cores = 16;

/// The name that LLVM knows a target by. It is empty for the host.
std::string processor_of(const std::string& target) { return target == target_name ? "" : target; }

codegen::Implementation implement_kernel(const ir::Kernel& kernel, const std::string& target,
                                         std::int64_t scratch_limit) {
  Settings settings{load_module().target(), scratch_limit};
  if (const Level* level = level_named(target)) {
    settings.target = {.vector_bytes = level->vector_bytes,
                       .vector_registers = level->vector_registers,
                       .cores = typical_cores,
                       .has_any_cores = true,
                       .has_libmvec = settings.target.has_libmvec};
  }
  return load_module().generate(kernel, settings);
}

/// A core starts two multiply-adds of whole vectors in a cycle.
double least_cycles(const ir::Kernel& kernel, const std::string& target) {
  const Level* level = level_named(target);
  const std::int64_t vector_bytes = level != nullptr ? level->vector_bytes : load_module().target().vector_bytes;
  const auto [flops, type] = arithmetic_of(kernel);
  return flops * static_cast<double>(size_of(ir::part_type(type))) / static_cast<double>(4 * vector_bytes);
}

runtime::Ceilings ceilings_of(const std::string& target, double bytes, int threads) {
  runtime::Ceilings ceilings = measure_ceilings(bytes, threads);
  ceilings.planned_threads = target == target_name ? online_cores() : typical_cores;
  return ceilings;
}

std::vector<std::string> stored_targets(const std::string& target) {
  std::vector<std::string> targets = {target};
  if (target != target_name) return targets;
  for (const Level& level : std::span(levels.data(), &host_level() + 1) | std::views::reverse) {
    targets.emplace_back(level.name);
  }
  return targets;
}

runtime::Provenance provenance_for(const std::string& target) {
  return {.builder = builder_identity(),
          .features = target == target_name ? load_module().features() : std::vector<std::string>()};
}

/// One for each of a recipe's binaries.
using Functions = std::vector<std::shared_ptr<const Function>>;

runtime::Runner runner_of(const std::shared_ptr<const Recipe>& recipe, Functions functions) {
  return [recipe, functions = std::move(functions),
          launch_order = runtime::LaunchOrder(*recipe)](const runtime::Call& call) {
    runtime::ArgumentRecord record;
    std::uint32_t fault = 0;
    launch_order.walk([&](const runtime::Stretch& stretch, runtime::SliceNumbers slice) {
      for (std::size_t index = stretch.first; index < stretch.end; ++index) {
        const Launch& launch = recipe->launches[index];
        functions[launch.binary]->run(launch.geometry, call.extents, call.threads, [&](std::int64_t tasks) {
          const std::span<void*> arguments = fill_record(record, launch, call, tasks, &fault);
          stretch.move(index, arguments, slice);
          return arguments;
        });
        if (fault != 0) throw Error(ErrorKind::argument, recipe->checks.faults.at(fault - 1));
      }
    });
  };
}

runtime::Runner make_runner(const std::shared_ptr<const Recipe>& recipe) {
  if (const Level* level = level_named(recipe->target); level != nullptr && level > &host_level()) {
    return [level](const runtime::Call&) {
      fail(ErrorKind::device, "the plan is for {}, but this processor has only {}", level->name, host_level().name);
    };
  }
  Functions functions(recipe->binaries.size());
  for (const Launch& launch : recipe->launches) {
    std::shared_ptr<const Function>& function = functions[launch.binary];
    if (!function) function = std::make_shared<const Function>(recipe->binaries[launch.binary].code, launch.name);
  }
  return runner_of(recipe, std::move(functions));
}

std::optional<runtime::Shipped> find_shipped(const std::string& target) {
  const Level* level = target == target_name ? &host_level() : level_named(target);
  if (level > &host_level()) return std::nullopt;
  std::optional<runtime::Shipped> shipped = runtime::Shipped::find(load_kernels().shipped, level->name);
  if (shipped) shipped->catalog.machine.processors = static_cast<double>(online_cores());
  return shipped;
}

runtime::Runner make_shipped_runner(Recipe recipe) {
  Functions functions = {std::make_shared<const Function>(recipe.launches.front().name)};
  return runner_of(std::make_shared<const Recipe>(std::move(recipe)), std::move(functions));
}

std::string code_of(const Recipe& recipe, const Launch& launch, CodeStage stage) {
  const std::string& source = recipe.sources[launch.binary];
  if (stage == CodeStage::llvm) return source;
  if (stage == CodeStage::assembly) {
    return on_worker([&] { return load_module().assembly(source, processor_of(recipe.target)); });
  }
  fail(ErrorKind::argument,
       "a kernel for cpu has no such stage: its stages are ir, source, llvm and asm; the others need a GPU target");
}

std::vector<runtime::NamedText> kernel_files(const Recipe& recipe, const Launch& launch) {
  return {{"kernel.ll", recipe.sources[launch.binary]}};
}

}  // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it takes the lambdas' bodies for the initialiser.
constinit const runtime::Backend backend = {
    .serves = [](std::string_view target) { return target == target_name || level_named(target) != nullptr; },
    .stored_targets = stored_targets,
    .implied_device = Device::cpu(),
    .find_device = [](const std::string&) { return Device::cpu(); },
    .costs = [](const std::string&) { return cost_model(); },
    .implement = implement_kernel,
    .least_cycles = least_cycles,
    .ceilings = ceilings_of,
    .check_launch = [](const codegen::Geometry&) {},
    .compile =
        [](const std::string& source, const std::string& target) {
          return codegen::Binary{load_module().compile(source, processor_of(target))};
        },
    .compiler_identity = [] { return "LLVM\n" + builder_identity(); },
    .binary_format = [] { return std::string(); },
    .provenance = provenance_for,
    .may_be_miscompiled = [](const Recipe&) { return false; },
    .make_runner = make_runner,
    .shipped = find_shipped,
    .make_shipped_runner = make_shipped_runner,
    .compile_seconds = {0.02, 0.15},
    .code = code_of,
    .describe_resources = [](const Recipe&,
                             const Launch& launch) { return fmt::format("tasks: {}", launch.geometry.blocks); },
    .kernel_files = kernel_files,
    .headers = [] { return std::vector<runtime::NamedText>(); },
    .tuner = nullptr,
    .grouped = nullptr,
    .devices = &device_calls};

}  // namespace ricci::cpu
