// Plain spellings beside fast ones, and beside loops that are written by hand, on one thread:  bench_spellings
// [SIDE...]
#include <fmt/core.h>

#include <complex>
#include <cstdlib>
#include <iostream>
#include <ricci/ricci.hpp>
#include <string>

#include "examples/timing.hpp"

namespace {

using ricci::Tensor;
using Work = std::function<void()>;

Work statements(const char* text, std::vector<ricci::Binding> bindings) {
  return [text, bindings = std::move(bindings)] {
    ricci::run(text, bindings, {.threads = 1, .specialize = ricci::Specialize::always});
  };
}

/// Each is timed just after a run of its own, so that neither finds the other's data in the caches.
void compare(std::string_view name, std::int64_t side, const Work& plain, const Work& fast) {
  const std::vector<double> seconds = race({plain, plain, fast, fast}, 30);
  fmt::print("{:44} {:6} {:10.1f} {:10.1f} {:6.2f}\n", name, side, seconds[1] * 1e6, seconds[3] * 1e6,
             seconds[1] / seconds[3]);
}

void periodic_by_hand(std::int64_t n, const double* __restrict u, double* __restrict v) {
  for (std::int64_t i = 0; i < n; ++i) {
    const double* row = u + i * n;
    const double* above = u + (i + n - 1) % n * n;
    const double* below = u + (i + 1) % n * n;
    v[i * n] = above[0] + below[0] + row[n - 1] + row[1] - 4 * row[0];
    for (std::int64_t j = 1; j < n - 1; ++j) v[i * n + j] = above[j] + below[j] + row[j - 1] + row[j + 1] - 4 * row[j];
    v[i * n + n - 1] = above[n - 1] + below[n - 1] + row[n - 2] + row[0] - 4 * row[n - 1];
  }
}

void compare_all(std::int64_t n) {
  const char* const stencil = "v[i,j] = u[i,j+1] + u[i+2,j+1] + u[i+1,j] + u[i+1,j+2] - 4 * u[i+1,j+1]";
  const Tensor columns = Tensor::random<double>({n + 2, n + 2}).permute({1, 0});
  const Tensor u = Tensor::random<double>({n, n});
  const Tensor v = Tensor::zeros<double>({n, n});
  compare("a stencil across layouts, and within one", n, statements(stencil, {{"u", columns}, {"v", v}}),
          statements(stencil, {{"u", columns}, {"v", v.permute({1, 0})}}));

  compare("a periodic stencil, and a loop", n,
          statements("v[i,j] = u[(i-1)%n,j] + u[(i+1)%n,j] + u[i,(j-1)%n] + u[i,(j+1)%n] - 4 * u[i,j]",
                     {{"u", u}, {"v", v}, {"n", n}}),
          [&] { periodic_by_hand(n, static_cast<const double*>(u.data()), static_cast<double*>(v.mutable_data())); });

  const std::vector<ricci::Binding> green = {{"z", Tensor::random<std::complex<double>>({n})},
                                             {"e", Tensor::random<double>({n})},
                                             {"G", Tensor::zeros<std::complex<double>>({n})}};
  compare("a complex quotient, and its real parts", n, statements("G[n] = mean[k](1 / (z[n] - e[k]))", green),
          statements("d[n,k] = real(z[n]) - e[k]; w[n,k] = 1 / (d[n,k]^2 + imag(z[n])^2)\n"
                     "G[n] = complex(mean[k](d[n,k] * w[n,k]), -imag(z[n]) * mean[k](w[n,k]))",
                     green));
}

}  // namespace

int main(int count, char** arguments) try {
  fmt::print("{:44} {:>6} {:>10} {:>10} {:>6}\n", "", "side", "plain us", "fast us", "ratio");
  if (count == 1) compare_all(1024);
  for (int index = 1; index < count; ++index) compare_all(std::stoll(arguments[index]));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
