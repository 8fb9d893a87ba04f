// What one-shot calls cost before they have kernels of their own:  bench_shapes [DEVICE]
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <map>
#include <ranges>
#include <ricci/ricci.hpp>

#include "cli/bench/timer.hpp"

namespace ricci::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Extents = std::map<char, std::int64_t>;

/// The operands of an einsum of one-letter labels, and then its output.
class Call {
 public:
  Call(std::string_view expression, const Extents& extents, const Tensor& read, const Tensor& written)
      : expression_(expression), output_(view(expression.substr(expression.find('>') + 1), extents, written)) {
    for (const auto term : std::views::split(expression.substr(0, expression.find('-')), ',')) {
      inputs_.push_back(view({term.begin(), term.end()}, extents, read));
    }
  }

  void run(const Options& options = {}) const { einsum_into(expression_, inputs_, output_, options); }

 private:
  static Tensor view(std::string_view labels, const Extents& extents, const Tensor& memory) {
    Shape shape;
    for (const char label : labels) shape.push_back(extents.contains(label) ? extents.at(label) : 2);
    return memory.as_strided(shape, row_major_strides(shape));
  }

  std::string_view expression_;
  std::vector<Tensor> inputs_;
  Tensor output_;
};

class Bench {
 public:
  explicit Bench(Device device)
      : device_(device),
        read_(Tensor::empty(DType::f32, {1 << 26}, device)),
        written_(Tensor::empty(DType::f32, {1 << 26}, device)) {
    const Tensor host = Tensor::random<float>(read_.shape(), Device::cpu());
    copy(host, read_);
  }

  void time_first_call() const {
    const Call call("ab,bc->ac", {}, read_, written_);
    synchronize(device_);
    const auto start = Clock::now();
    call.run();
    synchronize(device_);
    fmt::print("{:34} {:8.2f} ms\n", "the first call", seconds_since(start) * 1e3);
  }

  /// Each batch is too short to fill a GPU's queue. It is run twice, so the kernels' own times cancel.
  void time_new_shapes(std::string_view expression) const {
    std::vector<double> fresh;
    std::vector<double> warm;
    for (std::int64_t a = 3; a < 20; ++a) {
      for (std::int64_t b = 2; b < 20; ++b) {
        std::vector<Call> batch;
        for (std::int64_t c = 2; c < 20; ++c) {
          batch.emplace_back(expression, Extents{{'a', a}, {'b', b}, {'c', c}}, read_, written_);
        }
        for (std::vector<double>* samples : {&fresh, &warm}) {
          synchronize(device_);
          const auto start = Clock::now();
          for (const Call& call : batch) call.run();
          samples->push_back(seconds_since(start) / static_cast<double>(batch.size()));
        }
      }
    }
    fmt::print("{:34} {:8.2f} us new, {:.2f} us warm\n", expression, median(fresh) * 1e6, median(warm) * 1e6);
  }

  /// Repeats one call for five seconds, and sets its first and last times beside that of its own kernels.
  void time_loop(std::string_view expression, const Extents& extents) const {
    const Call call(expression, extents, read_, written_);
    const auto seconds_each = [&](const Options& options) {
      constexpr int calls = 3;
      const auto start = Clock::now();
      for (int count = 0; count < calls; ++count) call.run(options);
      synchronize(device_);
      return seconds_since(start) / calls;
    };
    std::vector<double> samples;
    for (const auto start = Clock::now(); seconds_since(start) < 5;) samples.push_back(seconds_each({}));
    std::vector<double> own(9);
    std::ranges::generate(own, [&] { return seconds_each({.specialize = Specialize::always}); });
    fmt::print("{:34} {:8.1f} us at first, {:.1f} us at last, {:.1f} us specialised\n", expression,
               median({samples.begin(), samples.begin() + 3}) * 1e6, median({samples.end() - 9, samples.end()}) * 1e6,
               median(own) * 1e6);
  }

 private:
  Device device_;
  Tensor read_;
  Tensor written_;
};

}  // namespace
}  // namespace ricci::cli

int main(int count, char** arguments) try {
  const ricci::Device device = ricci::parse_device(count > 1 ? arguments[1] : "auto");
  fmt::print("{}\n", device.name());
  const ricci::cli::Bench bench(device);
  bench.time_first_call();
  for (const char* expression :
       {"abc->cab", "ab,bc->ac", "asb,cwbs->wac", "ab,bc,cd->ad", "awc,asub,wvts,vzru,bzy->ctry"}) {
    bench.time_new_shapes(expression);
  }
  const std::int64_t scale = device == ricci::Device::cpu() ? 1 : 2;
  bench.time_loop("dega,gfbc->abcdef",
                  {{'a', 12 * scale}, {'b', 16}, {'c', 16}, {'d', 12 * scale}, {'e', 16}, {'f', 16}, {'g', 24}});
  bench.time_loop("aebf,dfce->abcd", {{'a', 36 * scale},
                                      {'b', 36 * scale},
                                      {'c', 36 * scale},
                                      {'d', 36 * scale},
                                      {'e', 36 * scale},
                                      {'f', 36 * scale}});
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
