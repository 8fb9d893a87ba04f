// Contracts a network of random tensors, from a cold plan to its value, and then once more:
//   bench_network NETWORK.json [DTYPE [SEED [MEMORY_LIMIT_MIB [DEVICE]]]]
// The tensors are the same for every type and seed, so the values of two runs can be compared.
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <ricci/ricci.hpp>

#include "cli/bench/timer.hpp"

namespace ricci::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Lends what a run asks for, and so measures its peak.
class Meter final : public Allocator {
 public:
  std::size_t peak() const { return peak_; }

  void* allocate(std::size_t bytes, Device device, Stream stream) override {
    peak_ = std::max(peak_, bytes);
    block_ = Tensor::empty(DType::u8, {static_cast<std::int64_t>(bytes)}, device, stream);
    return block_->mutable_data();
  }

  void deallocate(void*, std::size_t, Device, Stream) noexcept override { block_.reset(); }

 private:
  std::optional<Tensor> block_;
  std::size_t peak_ = 0;
};

/// Standard complex normal values, scaled by each tensor's size to the power -1/4 so that a closed network stays in
/// range.
template <class Real>
std::vector<Tensor> random_tensors(const Network& network, Device device) {
  using Narrow = std::complex<float>;
  std::vector<Tensor> tensors;
  for (const Shape& shape : network.shapes) {
    std::vector<Narrow> values = Tensor::random<Narrow>(shape, Device::cpu(), tensors.size()).to_vector<Narrow>();
    for (Narrow& value : values) value *= std::sqrt(0.5F) * std::pow(static_cast<float>(values.size()), -0.25F);
    tensors.push_back(Tensor::from_values<std::complex<Real>>({values.begin(), values.end()}, shape, device));
  }
  return tensors;
}

void contract(const std::vector<std::string>& arguments) {
  const auto argument = [&](std::size_t index, const char* otherwise) {
    return index < arguments.size() ? arguments[index] : otherwise;
  };
  std::ifstream file(argument(0, ""));
  if (!file) throw Error(ErrorKind::file, "the first argument must be a network's JSON file");
  const Network network = parse_network(std::string(std::istreambuf_iterator(file), {}));
  const DType dtype = parse_dtype(argument(1, "c64"));
  if (dtype != DType::c64 && dtype != DType::c128) throw Error(ErrorKind::type, "the type must be c64 or c128");
  Options options{.device = parse_device(argument(4, "auto")), .search = {.seed = std::stoull(argument(2, "0"))}};
  if (const std::size_t limit = std::stoull(argument(3, "0")); limit > 0) options.memory_limit = limit << 20;
  const std::vector<Tensor> tensors =
      (dtype == DType::c64 ? random_tensors<float> : random_tensors<double>)(network, *options.device);

  const auto start = Clock::now();
  const Plan plan = compile(network.labels, network.specs(dtype), options);
  const OrderCost cost = cost_of(network.labels, plan.inputs(), plan.order());
  fmt::print("{}\nplanned in {:.2f} s: log10 flops {:.2f}, {:.0f} slices, {} launches, {} kernels compiled\n",
             options.device->name(), seconds_since(start), cost.log10_flops, cost.slices, plan.kernels().size(),
             cache_statistics().kernels_compiled);
  const Tensor result = Tensor::empty(dtype, plan.outputs().front().shape, *options.device);
  Meter meter;
  for (const char* which : {"first", "second"}) {
    const auto run_start = Clock::now();
    plan.run(tensors, {&result, 1}, {.allocator = &meter});
    synchronize(*options.device);
    fmt::print("{} run: {:.4f} s, ended at {:.2f} s\n", which, seconds_since(run_start), seconds_since(start));
  }
  std::cout << "peak: " << meter.peak() << " bytes\nvalue: " << result << '\n';
}

}  // namespace
}  // namespace ricci::cli

int main(int count, char** arguments) try {
  ricci::cli::contract({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
