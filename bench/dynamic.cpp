// A two-site effective Hamiltonian of DMRG, through one-shot calls with dynamic extents, at 200 bond dimensions. Some
// are timed and checked beside the kernels for their exact shapes:  bench_dynamic [DEVICE]
#include <fmt/core.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <ricci/ricci.hpp>

#include "cli/bench/timer.hpp"

namespace ricci::cli {
namespace {

constexpr const char* expression = "awx,asub,wvts,vzru,bzy->xtry";
constexpr int bonds = 200;

/// One block for all runs, so that no timing includes an allocation.
class Arena final : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device, Stream stream) override {
    const auto size = static_cast<std::int64_t>(bytes);
    if (!block_ || block_->size() < size) block_ = Tensor::empty(DType::u8, {size}, device, stream);
    return block_->mutable_data();
  }

  void deallocate(void*, std::size_t, Device, Stream) noexcept override {}

 private:
  std::optional<Tensor> block_;
};

Tensor start_of(const Tensor& memory, const Shape& shape) { return memory.as_strided(shape, row_major_strides(shape)); }

std::uint64_t plans_made() { return cache_statistics().plans_built + cache_statistics().disk_hits; }

/// Whether every result was right.
bool compare(Device device) {
  const std::int64_t step = device == Device::cpu() ? 1 : 5;
  const std::int64_t largest = 24 + step * bonds;
  const auto timer = make_timer(device);
  Arena arena;
  const Options exact{.stream = timer->stream(), .allocator = &arena, .specialize = Specialize::always};
  Options dynamic = exact;
  dynamic.dynamic = true;

  const auto memory = [&](int seed) {
    return Tensor::random<double>({16 * largest * largest}, device, seed, exact.stream);
  };
  const std::vector<Tensor> values = {memory(0), memory(1), memory(2), memory(3)};
  std::uint64_t plans = 0;
  bool is_right = true;
  fmt::print("{}\n bond   static us  dynamic us  ratio  difference\n", device.name());
  for (int index = 1; index <= bonds; ++index) {
    const std::int64_t n = 24 + step * index;
    const std::vector<Tensor> operands = {start_of(values[0], {n, 6, n}), start_of(values[1], {n, 4, 4, n}),
                                          start_of(values[0], {6, 6, 4, 4}), start_of(values[1], {6, 6, 4, 4}),
                                          start_of(values[1], {n, 6, n})};
    const Tensor result = start_of(values[2], {n, 4, 4, n});
    const std::uint64_t before = plans_made();
    einsum_into(expression, operands, result, dynamic);
    plans += plans_made() - before;
    if ((bonds - index) % 11 != 0) continue;

    const Tensor expected = start_of(values[3], result.shape());
    const double fixed = timer->seconds_per_call([&] { einsum_into(expression, operands, expected, exact); });
    const double loose = timer->seconds_per_call([&] { einsum_into(expression, operands, result, dynamic); });
    const auto difference = run("e = max[i,j,k,l](abs(A[i,j,k,l] - B[i,j,k,l])) / max[i,j,k,l](abs(B[i,j,k,l]))",
                                {{"A", result}, {"B", expected}}, dynamic)
                                .item<double>();
    is_right = is_right && difference < 1e-12;
    fmt::print("{:5} {:11.1f} {:11.1f} {:6.2f} {:11.1e}\n", n, fixed * 1e6, loose * 1e6, loose / fixed, difference);
  }
  fmt::print("{} bond dimensions took {} plans\n", bonds, plans);
  return is_right;
}

}  // namespace
}  // namespace ricci::cli

int main(int count, char** arguments) try {
  return ricci::cli::compare(ricci::parse_device(count > 1 ? arguments[1] : "auto")) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
