#include "runtime/report/announce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "codegen/cuda/generate.hpp"
#include "compiler/support/names.hpp"
#include "runtime/cache/bounded_map.hpp"
#include "runtime/cache/hash.hpp"
#include "runtime/cache/key.hpp"
#include "runtime/environment.hpp"
#include "runtime/file.hpp"
#include "runtime/log.hpp"
#include "runtime/manifest/manifest.hpp"

namespace ricci::runtime {
namespace {

using Path = std::filesystem::path;

void write(const Path& path, std::string_view text) {
  make_folders(path.parent_path());
  Replacement(path, {text}, std::nullopt).commit();
}

/// The files have the names that the cubins' line information gives, so a profiler can find them.
void dump_kernel(const Path& folder, const Kernel& kernel, bool for_cpu) {
  write(folder / "kernel.ir", kernel.code(CodeStage::ir) + '\n');
  write(folder / (for_cpu ? "kernel.ll" : "kernel.cu"), kernel.source());
  if (!for_cpu) write(folder / "kernel.cubin", kernel.code(CodeStage::cubin));
}

void dump(const Path& root, const Problem& problem, const Plan& plan) try {
  const Path folder = root / digest(stored_key(problem));
  write(folder / "manifest.json", fmt::format("[{}]\n", manifest_entry(problem)));
  write(folder / "plan.txt", plan.explain(ReportFormat::text));
  write(folder / "plan.json", plan.explain(ReportFormat::json));
  write(folder / "plan.dot", plan.explain(ReportFormat::dot));
  const bool for_cpu = plan.target() == cpu_target;
  for (std::size_t index = 0; index < plan.kernels().size(); ++index) {
    dump_kernel(folder / std::to_string(index), plan.kernels()[index], for_cpu);
  }
  if (!for_cpu) {
    for (const auto& [name, text] : cuda::device_headers()) write(root / "include" / name, text);
  }
  log("dumped it to " + folder.string());
} catch (const Error& error) {
  static std::atomic_flag has_warned;
  warn_once(has_warned, fmt::format("cannot dump to {}: {}", root.string(), error.what()));
}

/// Speaks once for each expression, when it has been compiled for this many static specs.
void suggest_dynamic(const Problem& problem) {
  constexpr int many = 8;
  const auto is_static = [](const Spec& spec) { return spec.dynamic.empty(); };
  if (!std::ranges::all_of(problem.inputs, is_static)) return;

  static std::mutex mutex;
  static auto& builds = *new BoundedMap<int, 256>;  // Outlives the user's static objects.
  std::string key = Key().add_expression(problem.expression).add_list(problem.target).take();
  const std::scoped_lock lock(mutex);
  int* known = builds.find(key);
  if (++(known != nullptr ? *known : builds.put(std::move(key), 0)) != many) return;
  log(
      fmt::format("that expression has now been compiled {} times: if its shapes keep changing, set Options::dynamic, "
                  "or write ? for those extents in its specs",
                  many));
}

}  // namespace

void announce(const Problem& problem, const Plan& plan, Origin origin, std::chrono::duration<double> time) {
  if (log_level() >= LogLevel::events) {
    constexpr std::array verbs = {"loaded precompiled", "loaded cached", "compiled"};
    log(fmt::format("{} plan for {} in {:.1f} ms, {}: {}{}", verbs.at(static_cast<std::size_t>(origin)), plan.target(),
                    time.count() * 1e3, counted(plan.kernels().size(), "kernel"), manifest_entry(problem),
                    log_level() >= LogLevel::plans ? '\n' + plan.explain() : ""));
    if (origin == Origin::built) suggest_dynamic(problem);
  }
  if (const Path root = environment("RICCI_DUMP"); !root.empty()) dump(root, problem, plan);
}

}  // namespace ricci::runtime
