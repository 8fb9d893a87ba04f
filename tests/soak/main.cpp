// The soak: random problems on the first GPU, or else on the emulator, until enough cases have run.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <stdexcept>

#include "compiler/support/parallel.hpp"
#include "tests/emulator/stand_in.hpp"
#include "tests/soak/cases.hpp"
#include "tests/soak/subject.hpp"
#include "tests/soak/tally.hpp"
#include "tests/support/files.hpp"
#include "tests/support/skip.hpp"

// The checks that this shares with the tests can also report to Catch2, which must therefore be linked.
#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

void ricci::test::skip(const std::string& reason) { throw std::runtime_error(reason); }

namespace ricci::soak {
namespace {

/// After so many, more would tell nothing new.
constexpr int most_failures = 100;

constexpr std::int64_t cases_between_reports = 1000;

struct Flags {
  std::uint64_t seed = 0;
  std::int64_t cases = 20'000;
  double seconds = INFINITY;
  double scale = 1;
  double patience = 120;
  std::size_t processes = count_cores();
  std::optional<Specialize> one_shot;
  std::vector<std::string> families;
  bool explains = false;
};

/// Only the forked processes use CUDA.
Device own_device() {
  static std::once_flag once;
  std::call_once(once, emulator::stand_in_for_missing_gpu);
  return Device::cuda(0);
}

class Soak {
 public:
  Soak(std::string program, const Flags& flags) : program_(std::move(program)), flags_(flags), seed_(flags.seed) {}

  /// Returns whether every case was right.
  bool run() {
    soak::run({.processes = flags_.processes,
               .patience = std::chrono::duration<double>(flags_.patience),
               .work = [&](std::uint64_t seed) { return work(seed); },
               .next = [&](std::size_t under_way) { return next(under_way); },
               .collect = [&](std::uint64_t seed, const Outcome& outcome) { collect(seed, outcome); }});
    std::cout << to_table(counts_);
    for (const auto& [name, count] : counts_) {
      if (name.starts_with(on_device)) std::cout << fmt::format("{} seeds ran {}\n", count, name);
    }
    std::cout << fmt::format("seeds {} to {} took {:.0f} s, and {} failed\n", flags_.seed, seed_ - 1, seconds(),
                             failures_);
    return failures_ == 0;
  }

 private:
  static constexpr std::string_view on_device = "on the ";

  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  Outcome work(std::uint64_t seed) const {
    const Device device = own_device();
    Outcome outcome = run_cases(seed, flags_.scale, device, flags_.one_shot, flags_.explains);
    outcome.counts[std::string(on_device) + device.name()] = 1;
    return outcome;
  }

  std::optional<std::uint64_t> next(std::size_t under_way) {
    const bool has_enough = cases_in(counts_) + failures_ + static_cast<std::int64_t>(under_way) >= flags_.cases;
    if (has_enough || failures_ >= most_failures || seconds() >= flags_.seconds) return std::nullopt;
    const auto is_wanted = [&] {
      return std::ranges::count(flags_.families, cuda::row_of(draw_family(seed_)).name) > 0;
    };
    while (!flags_.families.empty() && !is_wanted()) ++seed_;
    return seed_++;
  }

  void collect(std::uint64_t seed, const Outcome& outcome) {
    const std::int64_t reports = cases_in(counts_) / cases_between_reports;
    for (const auto& [name, count] : outcome.counts) counts_[name] += count;
    if (!outcome.fault.empty()) {
      ++failures_;
      // A check names its problem, which a process that is lost cannot.
      const std::string subject =
          outcome.counts.empty() ? describe_cases(seed, flags_.scale, flags_.one_shot) + '\n' : "";
      std::cout << fmt::format("FAILED: {} --seed {} --cases 1 --scale {}{}\n{}{}\n\n", program_, seed, flags_.scale,
                               flags_.one_shot ? fmt::format(" --specialize {}", to_string(*flags_.one_shot)) : "",
                               subject, outcome.fault);
    }
    if (cases_in(counts_) / cases_between_reports > reports) {
      std::cout << fmt::format("{} cases after {:.0f} s\n", cases_in(counts_), seconds());
    }
    std::cout.flush();
  }

  std::string program_;
  Flags flags_;
  std::uint64_t seed_;  ///< The next.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Counts counts_;
  int failures_ = 0;
};

}  // namespace
}  // namespace ricci::soak

int main(int count, char** arguments) try {
  using namespace ricci;
  soak::Flags flags;
  CLI::App app("Checks random einsums and index statements on the first GPU, or else on the emulator");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", flags.seed, "The first seed");
  app.add_option("--cases", flags.cases, "Start no seed once this many cases have run")->check(CLI::PositiveNumber);
  app.add_option("--seconds", flags.seconds, "Start no seed after this time")->check(CLI::PositiveNumber);
  app.add_option("--scale", flags.scale, "A factor on the sizes of tensors")->check(CLI::Range(0.0, 1.0));
  app.add_option("--patience", flags.patience, "The seconds after which a seed hangs")->check(CLI::PositiveNumber);
  app.add_option("--processes", flags.processes, "How many seeds run at once")->check(CLI::Range(1, 1024));
  app.add_option_function<std::string>(
      "--specialize", [&](const std::string& name) { flags.one_shot = parse_specialize(name); },
      "Make only one-shot calls, with this setting: auto, always or never");
  app.add_option("--family", flags.families, "Take only the seeds that aim at these")
      ->check(CLI::IsMember({"map", "reduce", "box", "gemm", "chain", "relay", "stencil"}));
  app.add_flag("--explain", flags.explains, "Print each plan before it runs");
  CLI11_PARSE(app, count, arguments);

  // Every kernel is compiled afresh, and none is kept.
  const test::TemporaryFolder cache;
  setenv("RICCI_CACHE_DIR", cache.path().c_str(), 1);
  setenv("RICCI_CACHE_MIB", "0", 1);
  return soak::Soak(arguments[0], flags).run() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
