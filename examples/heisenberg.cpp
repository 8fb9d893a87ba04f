// The ground energy of a ring of 16 spins in the Heisenberg model, by evolution in imaginary time. It runs on the best
// device, and is checked against the energy that the Bethe ansatz gives.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>

namespace {

constexpr int spins = 16;
constexpr std::int64_t states = std::int64_t{1} << spins;

/// Adds H psi to `total`. The bond of the first two spins acts, and the ring turns by one site, until it is back where
/// it was. So one plan serves every bond.
void add_hamiltonian(const ricci::Tensor& bond, const ricci::Tensor& psi, const ricci::Tensor& total) {
  constexpr const char* act_and_turn = R"(
    turned_total[b,r,a] = total[a,b,r] + h[a,b,i,j] * psi[i,j,r]
    turned_psi[b,r,a]   = psi[a,b,r])";
  const ricci::Shape before = {2, 2, states / 4};
  const ricci::Shape after = {2, states / 4, 2};
  for (int site = 0; site < spins; ++site) {
    ricci::run(act_and_turn, {{"h", bond},
                              {"psi", psi.as_strided(before, {})},
                              {"total", total.as_strided(before, {})},
                              {"turned_psi", psi.as_strided(after, {})},
                              {"turned_total", total.as_strided(after, {})}});
  }
}

double ground_energy(ricci::Device device) {
  // The product of two spins is half of their exchange, less a quarter.
  const ricci::Tensor bond =
      ricci::run("h[a,b,i,j] = f64(a == j && b == i) / 2 - f64(a == i && b == j) / 4 where a < 2, b < 2, i < 2, j < 2",
                 {}, {.device = device});
  const ricci::Tensor psi = ricci::Tensor::random<double>({states}, device);
  const ricci::Tensor h_psi = ricci::Tensor::zeros<double>({states}, device);

  // Euler's steps have the ground state as their fixed point, however long they are.
  constexpr const char* step = R"(
    next[s]  = psi[s] - tau * h_psi[s]
    energy   = (psi[s] * h_psi[s]) / (psi[t] * psi[t])
    psi[s]   = next[s] * rsqrt(next[t] * next[t])
    h_psi[s] = 0)";
  const ricci::Tensor energy = ricci::Tensor::zeros<double>({}, device);
  for (int time = 0; time < 400; ++time) {
    add_hamiltonian(bond, psi, h_psi);
    ricci::run(step, {{"psi", psi}, {"h_psi", h_psi}, {"energy", energy}, {"tau", 1.0}});
  }
  return energy.item<double>();
}

}  // namespace

int main() try {
  const double known = -7.142296360617;
  const double energy = ground_energy(ricci::Device::best());
  std::cout.precision(12);
  std::cout << "The ground energy is " << energy << ", and the Bethe ansatz gives " << known << '\n';
  return std::abs(energy - known) < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
