// The time of matrix products with `Options::dynamic`, over that of their exact plans:  bench_dynamic_products [DEVICE]
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <ricci/ricci.hpp>

#include "cli/bench/timer.hpp"

namespace ricci::cli {
namespace {

struct Extents {
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
};

std::vector<Extents> all_extents() {
  std::vector<Extents> all = {{13, 13, 50000}, {40, 3000, 3000}, {3000, 40, 3000}, {2000, 2000, 12}, {300, 700, 65}};
  for (const std::int64_t n : {8, 9, 12, 15, 17, 33}) all.push_back({9600, n, 100});
  for (const std::int64_t n : {31, 50, 100, 129, 200, 511, 1001}) all.push_back({n, n, n});
  return all;
}

double time_ratio(Timer& timer, std::string_view expression, DType type, Extents extents, Device device) {
  const auto operand = [&](std::size_t at) {
    const auto extent = [&](char label) { return label == 'm' ? extents.m : label == 'n' ? extents.n : extents.k; };
    return Tensor::random(type, {extent(expression[at]), extent(expression[at + 1])}, device, {}, timer.stream());
  };
  const std::vector<Tensor> operands = {operand(0), operand(3)};
  const Tensor result = operand(7);
  const auto seconds = [&](bool dynamic) {
    const Options options{.stream = timer.stream(), .dynamic = dynamic, .specialize = Specialize::always};
    return timer.seconds_per_call([&] { einsum_into(expression, operands, result, options); });
  };
  // The two take turns, so that a busy moment of the host falls on both alike.
  std::vector<double> ratios(5);
  std::ranges::generate(ratios, [&] { return seconds(true) / seconds(false); });
  return median(ratios);
}

void compare(Device device) {
  const auto timer = make_timer(device);
  std::vector<double> ratios;
  for (const DType type : {DType::f32, DType::f64}) {
    for (const std::string_view expression : {"mk,kn->mn", "mk,nk->mn", "km,kn->mn"}) {
      for (const Extents extents : all_extents()) {
        ratios.push_back(time_ratio(*timer, expression, type, extents, device));
        fmt::print("{} {} m={} n={} k={}\t{:.2f}\n", to_string(type), expression, extents.m, extents.n, extents.k,
                   ratios.back());
      }
    }
  }
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  fmt::print("{} products: geometric mean {:.2f}, greatest {:.2f}\n", ratios.size(),
             std::exp(logarithms / static_cast<double>(ratios.size())), std::ranges::max(ratios));
}

}  // namespace
}  // namespace ricci::cli

int main(int count, char** arguments) try {
  ricci::cli::compare(ricci::parse_device(count > 1 ? arguments[1] : "auto"));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
