// The partition function of the Ising model on a 4 x 4 torus, as a tensor network, checked against a sum over all
// 65,536 states. It runs on the best device.
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <numbers>
#include <ricci/ricci.hpp>

namespace {

constexpr int side = 4;

/// One site, with axes for its bonds up, left, down and right.
ricci::Tensor site_tensor(double beta, ricci::Device device) {
  // A bond's weight exp(beta s t) is the product of this matrix and its transpose, so each site takes one half.
  const double even = std::sqrt(std::cosh(beta));
  const double odd = std::sqrt(std::sinh(beta));
  const auto half = ricci::Tensor::from_values<double>({even, odd, even, -odd}, {2, 2}, device);
  return ricci::einsum("su,sl,sd,sr->uldr", half, half, half, half);
}

/// Joins 2 x 2 tiles into one, whose bonds are pairs of theirs.
ricci::Tensor join(const ricci::Tensor& tile) {
  const std::int64_t bond = tile.shape()[0] * tile.shape()[0];
  const ricci::Tensor joined = ricci::einsum("ulab,Ubcr,aLde,ceDR->uUlLdDrR", tile, tile, tile, tile);
  return joined.as_strided({bond, bond, bond, bond}, {});
}

double contract_network(double beta, ricci::Device device) {
  const ricci::Tensor tile = join(site_tensor(beta, device));

  // A plan can be inspected, and then run any number of times.
  const ricci::Spec& spec = tile.spec();
  const ricci::Plan torus = ricci::compile("ulab,Ubcl,aLue,ceUL->", {spec, spec, spec, spec}, {.device = device});
  std::cout << torus.explain() << '\n';

  const auto result = ricci::Tensor::empty<double>({}, device);
  torus.run({tile, tile, tile, tile}, {result});
  return result.item<double>();
}

double sum_over_states(double beta) {
  double sum = 0;
  for (int state = 0; state < 1 << (side * side); ++state) {
    const auto spin = [state](int row, int column) {
      return (2 * ((state >> ((row % side * side) + (column % side))) & 1)) - 1;
    };
    int agreement = 0;
    for (int row = 0; row < side; ++row) {
      for (int column = 0; column < side; ++column) {
        agreement += spin(row, column) * (spin(row + 1, column) + spin(row, column + 1));
      }
    }
    sum += std::exp(beta * agreement);
  }
  return sum;
}

}  // namespace

int main() try {
  const double critical_beta = std::log(1 + std::numbers::sqrt2) / 2;
  const ricci::Device device = ricci::Device::best();
  const double contracted = contract_network(critical_beta, device);
  const double summed = sum_over_states(critical_beta);

  std::cout.precision(12);
  std::cout << "Z = " << contracted << " by contraction on " << device.name() << '\n'
            << "Z = " << summed << " by summing over the states\n";
  return std::abs(contracted - summed) <= 1e-10 * summed ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
