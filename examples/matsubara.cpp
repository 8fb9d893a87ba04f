// The local Green's function of electrons that hop on a square lattice, at Matsubara frequencies: once with index
// statements, and once with plain loops. Both are checked against the closed form for an infinite lattice.
#include <cmath>
#include <complex>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <numbers>
#include <ricci/ricci.hpp>
#include <vector>

#include "timing.hpp"

namespace {

using Values = std::vector<std::complex<double>>;
using std::numbers::pi;

constexpr int side = 128;
constexpr double beta = 5;  // The inverse temperature, in units of the hopping.

double frequency(std::size_t n) { return (2 * static_cast<double>(n) + 1) * pi / beta; }

void with_ricci(Values& green) {
  ricci::run(R"(
      e[x,y] = -2 * (cos(2*pi * x / side) + cos(2*pi * y / side))  where x < side, y < side
      G[n] = mean[x,y](1 / (1i * (2*n + 1) * pi / beta - e[x,y])))",
             {{"G", ricci::view(green)}, {"side", side}, {"beta", beta}},
             {.threads = 1, .specialize = ricci::Specialize::always});
}

void with_loops(Values& green) {
  std::vector<double> energies;
  for (int x = 0; x < side; ++x) {
    for (int y = 0; y < side; ++y) energies.push_back(-2 * (std::cos(2 * pi * x / side) + std::cos(2 * pi * y / side)));
  }
  for (std::size_t n = 0; n < green.size(); ++n) {
    std::complex<double> sum = 0;
    for (const double energy : energies) sum += 1.0 / std::complex(-energy, frequency(n));
    green[n] = sum / static_cast<double>(energies.size());
  }
}

/// A complete elliptic integral.
std::complex<double> closed_form(double omega) {
  const double radius = std::hypot(omega, 4);
  return {0, -2 / (pi * radius) * std::comp_ellint_1(4 / radius)};
}

}  // namespace

int main() try {
  Values ours(256);
  Values plain = ours;
  const std::vector<double> seconds = race({[&] { with_ricci(ours); }, [&] { with_loops(plain); }}, 5);
  bool is_right = true;
  for (std::size_t n = 0; n < ours.size(); ++n) {
    const std::complex<double> known = closed_form(frequency(n));
    is_right = is_right && std::abs(ours[n] - known) < 1e-12 && std::abs(plain[n] - known) < 1e-12;
  }
  std::cout << "G = " << ours[0] << " at the first frequency, and " << closed_form(frequency(0))
            << " in closed form\nit takes " << seconds[0] * 1e3 << " ms, and " << seconds[1] * 1e3
            << " ms with plain loops: " << seconds[1] / seconds[0] << " times as long\n";
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
