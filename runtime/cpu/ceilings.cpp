#include "runtime/cpu/ceilings.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <vector>

#include "runtime/cpu/host.hpp"
#include "runtime/cpu/tasks.hpp"

namespace ricci::cpu {
namespace {

double best_seconds(const std::function<void()>& work) {
  std::array<double, 4> samples{};
  std::ranges::generate(samples, [&] { return seconds_for(work); });
  return std::ranges::min(samples);
}

/// Each addition waits for the one before it, and takes one cycle.
double clock_hertz() {
  constexpr int additions = 1 << 18;
  const auto add = [] {
    std::uint64_t sum = 1;
#pragma GCC unroll 16
    for (int done = 0; done < additions; ++done) {
      sum += sum;
      asm volatile("" : "+r"(sum));
    }
  };
  return additions / best_seconds(add);
}

struct Copy {
  std::size_t share = 0;  ///< Of each task, in bytes.
  std::size_t repeats = 1;
  std::vector<std::byte> memory{};
};

void copy_share(void* const* arguments, std::int64_t task, void* /*local*/) {
  Copy& copy = *static_cast<Copy*>(arguments[0]);
  std::byte* source = &copy.memory[2 * copy.share * static_cast<std::size_t>(task)];
  for (std::size_t done = 0; done < copy.repeats; ++done) {
    std::memcpy(source + copy.share, source, copy.share);
    asm volatile("" : : "r"(source) : "memory");
  }
}

double copied_bytes_per_second(double bytes, int threads) {
  constexpr double most_bytes = 1 << 29;  // More than any cache holds.
  constexpr std::size_t least_timed_bytes = 1 << 22;
  const auto share = static_cast<std::size_t>(std::max(std::min(bytes, most_bytes) / 2 / threads, 4096.0)) / 64 * 64;
  Copy copy{share, std::max<std::size_t>(least_timed_bytes / share, 1), std::vector<std::byte>(2 * share * threads)};
  void* const argument = &copy;
  const Tasks tasks{copy_share, &argument, threads, 0};
  return static_cast<double>(copy.memory.size() * copy.repeats) /
         best_seconds([&] { run_tasks(tasks, load_kernels(), threads); });
}

}  // namespace

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

runtime::Ceilings measure_ceilings(double bytes, int threads) {
  if (threads == 0) threads = load_kernels().default_threads();
  return {clock_hertz() * threads, copied_bytes_per_second(bytes, threads),
          cost_model().rates(DType::f32).launch_seconds, threads};
}

}  // namespace ricci::cpu
