#include "runtime/compile/announce.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>

#include "compiler/support/names.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/environment.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/key.hpp"
#include "runtime/base/log.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/plan/state.hpp"

namespace ricci::runtime {
namespace {

using Path = std::filesystem::path;

/// A dump replaces nothing. Its folders are named after what they hold, so a file that is there is right or is edited.
void write(const Path& path, std::string_view text) {
  if (std::filesystem::exists(std::filesystem::symlink_status(path))) return;
  make_folders(path.parent_path());
  Replacement(path).fill({text}).commit();
}

bool is_among(const std::vector<NamedText>& headers, const std::filesystem::directory_entry& file) {
  const auto header = std::ranges::find(headers, file.path().filename().string(), &NamedText::name);
  return header != headers.end() && file.is_regular_file() &&
         File(open(file.path().c_str(), O_RDONLY | O_CLOEXEC)).read() == header->text;
}

/// `include`, unless that holds anything else: a user's headers, or those of another Ricci.
Path folder_for_headers(const Path& root, const Backend& backend) {
  const std::vector<NamedText> headers = backend.headers();
  const Path plain = root / "include";
  const std::filesystem::file_status status = std::filesystem::symlink_status(plain);
  const auto belongs = [&](const auto& file) { return Replacement::is_temporary(file) || is_among(headers, file); };
  const bool is_free = !exists(status) || (is_directory(status) &&
                                           std::ranges::all_of(std::filesystem::directory_iterator(plain), belongs));
  return is_free ? plain : root / ("include-" + digest(backend.provenance({}).kernel_library));
}

void dump(const Path& root, const Problem& problem, const Plan& plan) try {
  const Recipe& recipe = *plan.state().recipe;
  const Backend& backend = backend_for(recipe.target);
  const std::string report = plan.explain(ReportFormat::json);
  std::vector<NamedText> kernels;
  for (std::size_t index = 0; index < recipe.launches.size(); ++index) {
    const Launch& launch = recipe.launches[index];
    kernels.push_back({fmt::format("{}/kernel.ir", index), recipe.steps[launch.step].ir + '\n'});
    for (auto& [name, text] : backend.kernel_files(recipe, launch)) {
      kernels.push_back({fmt::format("{}/{}", index, name), std::move(text)});
    }
  }
  std::string contents = stored_key(problem) + report;
  for (const NamedText& file : kernels) contents += file.text;
  const Path folder = root / digest(contents);
  write(folder / "manifest.json", fmt::format("[{}]\n", manifest_entry(problem)));
  write(folder / "plan.txt", plan.explain(ReportFormat::text));
  write(folder / "plan.json", report);
  write(folder / "plan.dot", plan.explain(ReportFormat::dot));
  for (const auto& [name, text] : kernels) write(folder / name, text);
  const Path headers = folder_for_headers(root, backend);
  for (const auto& [name, text] : backend.headers()) write(headers / name, text);
  log("dumped it to " + folder.string());
} catch (const std::runtime_error& error) {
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
  log(fmt::format(
      "that expression has now been compiled {} times: if its shapes keep changing, leave Options::specialize at auto, "
      "set Options::dynamic, or write ? for those extents in its specs",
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
