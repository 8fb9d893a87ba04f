#include "cli/bench/timer.hpp"

#include <algorithm>

namespace ricci::cli {
namespace {

class CpuTimer final : public Timer {
 public:
  Stream stream() const override { return {}; }
  void* landing() override { return landing_.data(); }

 protected:
  double seconds(const Work& work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return seconds_since(start);
  }

  Work record(const Work& work) override { return work; }

 private:
  std::vector<std::byte> landing_ = std::vector<std::byte>(landing_bytes);
};

}  // namespace

double Timer::seconds_per_call(const Work& call) {
  constexpr double sample_seconds = 2e-3;
  constexpr double recorded_under_seconds = 1e-3;
  constexpr double most_calls = 20;
  constexpr std::size_t sample_count = 5;

  call();
  const double estimate = seconds(call);
  const int calls = static_cast<int>(std::max(1.0, sample_seconds / std::max(estimate, sample_seconds / most_calls)));
  const Work repeated = [&] {
    for (int i = 0; i < calls; ++i) call();
  };
  const Work sample = estimate < recorded_under_seconds ? record(repeated) : repeated;
  std::vector<double> samples(sample_count);
  std::ranges::generate(samples, [&] { return seconds(sample) / calls; });
  return median(samples);
}

std::unique_ptr<Timer> make_timer([[maybe_unused]] Device device) {
#ifdef RICCI_HAS_CUDA
  if (device.kind() == DeviceKind::cuda) return make_cuda_timer(device);
#endif
  return std::make_unique<CpuTimer>();
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace ricci::cli
