#include "cli/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "cli/bench/suite.hpp"
#include "cli/bench/timer.hpp"
#include "cli/bench/trial.hpp"
#include "cli/support.hpp"
#include "ricci/ricci.hpp"

namespace ricci::cli {
namespace {

/// A type that cases can run in, and the largest error that still counts as right.
struct Arithmetic {
  std::string_view name;
  DType dtype;
  double tolerance;
};

constexpr Arithmetic tf32 = {"tf32", DType::f32, 3e-3};
constexpr std::array<Arithmetic, 7> arithmetics = {{
    {"f16", DType::f16, 5e-3},
    {"bf16", DType::bf16, 3e-2},
    tf32,
    {"f32", DType::f32, 1e-5},
    {"f64", DType::f64, 1e-12},
    {"c64", DType::c64, 1e-5},
    {"c128", DType::c128, 1e-12},
}};

struct Job {
  Case test;
  Arithmetic arithmetic;
  Options options;
};

Job make_job(const Case& test, const BenchRequest& request, Options options) {
  std::string_view name = request.dtype.empty() ? test.dtype : request.dtype;
  if (name.empty()) name = "f32";
  const auto* found = std::ranges::find(arithmetics, name, &Arithmetic::name);
  if (found == arithmetics.end()) {
    refuse("cannot run {} in '{}': the types are f16, bf16, tf32, f32, f64, c64 and c128", test.name, name);
  }
  Arithmetic arithmetic = *found;
  if (name == tf32.name) options.precision = Precision::tf32;
  if (options.precision == Precision::tf32 && arithmetic.dtype == DType::f32) arithmetic = tf32;
  if (options.precision == Precision::tf32 && arithmetic.dtype == DType::c64) arithmetic.tolerance = tf32.tolerance;
  return {test, arithmetic, options};
}

std::vector<Job> select_jobs(const BenchRequest& request, const Options& options) {
  std::vector<Job> jobs;
  for (const Case& test : read_suite(request.suite)) {
    if (test.name.find(request.filter) != std::string::npos) jobs.push_back(make_job(test, request, options));
  }
  if (jobs.empty()) refuse("no case in '{}' has '{}' in its name", request.suite, request.filter);
  return jobs;
}

/// The file of --out. Each row is written as soon as it is known, so a run that is cut short keeps what it measured.
class ResultFile {
 public:
  explicit ResultFile(const BenchRequest& request) : path_(request.out) {
    if (path_.empty()) return;
    std::error_code missing;
    if (std::filesystem::equivalent(path_, request.suite, missing)) refuse("--out would replace the suite '{}'", path_);
    file_.open(path_);
    add("name\tdtype\tus\terror\tcompile_ms");
  }

  void add(std::string_view row) {
    if (!path_.empty() && !(file_ << row << '\n' << std::flush)) {
      refuse("cannot write '{}': {}", path_, std::generic_category().message(errno));
    }
  }

 private:
  std::string path_;
  std::ofstream file_;
};

/// How one job went.
struct Outcome {
  std::optional<double> compile_ms;
  std::string shown;            ///< The columns of the table after the name and the type.
  std::string stored = "\t\t";  ///< Likewise for the result file.
  std::string failure;          ///< Empty if the result was right.
};

std::string families(const Plan& plan) {
  std::vector<std::string_view> names(plan.kernels().size());
  std::ranges::transform(plan.kernels(), names.begin(), &Kernel::family);
  return fmt::to_string(fmt::join(names, " "));
}

std::string judge(const Trial& trial, double tolerance) {
  if (trial.poisoned > 0) return fmt::format("elements that are NaN or were never written: {}", trial.poisoned);
  return trial.error <= tolerance ? "" : fmt::format("the error is over {:.0e}", tolerance);
}

Plan compile_job(const Job& job) {
  std::vector<Spec> specs;
  std::vector<NamedSpec> names;
  for (const Input& input : job.test.inputs) {
    specs.push_back({job.arithmetic.dtype, input.shape});
    names.emplace_back(input.name, specs.back());
  }
  if (job.test.contraction) return compile(job.test.expression, specs, job.options);
  for (const std::string& name : names_in(job.test.expression).assigned) {
    if (std::ranges::count(names, name, &NamedSpec::name) > 0) refuse("a case may not assign to its input {}", name);
  }
  return compile(job.test.expression, names, job.options);
}

Outcome attempt(const Job& job, Device device, Timer& timer) {
  Outcome outcome;
  try {
    synchronize(device);  // After a kernel faults, nothing more can run: find that out before compiling.
    const auto start = std::chrono::steady_clock::now();
    const Plan plan = compile_job(job);
    const double compile_ms = seconds_since(start) * 1e3;
    outcome.compile_ms = compile_ms;
    const Trial trial = run_trial(plan, job.test, device, timer);
    const double us = trial.seconds * 1e6;
    outcome.shown = fmt::format("{:11.1f} {:8.0f} {:8.2f} {:8.1e} {:10.0f}  {}", us, plan.bytes() / us / 1e3,
                                plan.flops() / us / 1e6, trial.error, compile_ms, families(plan));
    outcome.stored = fmt::format("{:.3f}\t{:.3e}\t{:.1f}", us, trial.error, compile_ms);
    outcome.failure = judge(trial, job.arithmetic.tolerance);
  } catch (const std::exception& error) {
    outcome.failure = error.what();
  }
  return outcome;
}

}  // namespace

bool bench(const BenchRequest& request, const Options& options) {
  const std::vector<Job> jobs = select_jobs(request, options);
  const Device device = options.device.value_or(Device::cpu());
  const std::unique_ptr<Timer> timer = make_timer(device);
  ResultFile results(request);

  std::size_t width = 4;
  for (const Job& job : jobs) width = std::max(width, job.test.name.size());
  print(fmt::format("{} ({})\n", device.name(), to_string(device)));
  print(fmt::format("{:{}} {:5} {:>11} {:>8} {:>8} {:>8} {:>10}  kernels\n", "name", width, "dtype", "us", "GB/s",
                    "TFLOP/s", "error", "compile_ms"));

  std::vector<double> compile_times;
  std::size_t failures = 0;
  for (const Job& job : jobs) {
    const Outcome outcome = attempt(job, device, *timer);
    const std::string verdict = outcome.failure.empty() ? "" : "  FAILED: " + outcome.failure;
    print(fmt::format("{:{}} {:5} {}{}\n", job.test.name, width, job.arithmetic.name, outcome.shown, verdict));
    results.add(fmt::format("{}\t{}\t{}", job.test.name, job.arithmetic.name, outcome.stored));
    if (outcome.compile_ms) compile_times.push_back(*outcome.compile_ms);
    if (!outcome.failure.empty()) ++failures;
  }
  print(fmt::format("cases: {}, failed: {}, kernels compiled: {}, median compile time: {:.1f} ms\n", jobs.size(),
                    failures, cache_statistics().kernels_compiled, compile_times.empty() ? 0 : median(compile_times)));
  return failures == 0;
}

}  // namespace ricci::cli
