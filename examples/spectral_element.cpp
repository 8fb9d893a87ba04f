// The stiffness operator of the Poisson equation on the unit cube, cut into spectral elements of order 4. It runs on
// the best device. For a polynomial of low degree the quadrature is exact, so u . K u must be the integral of |grad
// u|^2.
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>

namespace {

constexpr int elements_per_side = 16;

/// The derivative at each node of each node's Lagrange polynomial.
ricci::Tensor differentiation_matrix(const ricci::Tensor& nodes) {
  return ricci::run(R"(
    c[i]     = prod[k](select(k == i, 1, x[i] - x[k]))
    off[i,j] = select(i == j, 0, c[i] / c[j] / (x[i] - x[j]))
    D[i,j]   = select(i == j, -sum[k](off[i,k]), off[i,j]))",
                    {{"x", nodes}});
}

/// u = x^2 y + z^3, at the nodes of each element.
ricci::Tensor sample(const ricci::Tensor& nodes) {
  return ricci::run(R"(
    at[a,i] = (a + (x[i] + 1) / 2) / n where a < n
    u[n*n*a + n*b + c, i,j,k] = at[a,i]^2 * at[b,j] + at[c,k]^3)",
                    {{"x", nodes}, {"n", elements_per_side}});
}

/// Takes the gradient along each axis, weights it, and applies the transposed gradient.
ricci::Tensor apply_stiffness(const ricci::Tensor& u, const ricci::Tensor& derivative, const ricci::Tensor& weights) {
  return ricci::run(R"(
    G[i,j,k]    = w[i] * w[j] * w[k] * width / 2
    ux[e,i,j,k] = G[i,j,k] * (D[i,l] * u[e,l,j,k])
    uy[e,i,j,k] = G[i,j,k] * (D[j,l] * u[e,i,l,k])
    uz[e,i,j,k] = G[i,j,k] * (D[k,l] * u[e,i,j,l])
    Ku[e,i,j,k] = D[l,i] * ux[e,l,j,k] + D[l,j] * uy[e,i,l,k] + D[l,k] * uz[e,i,j,l])",
                    {{"u", u}, {"D", derivative}, {"w", weights}, {"width", 1.0 / elements_per_side}});
}

}  // namespace

int main() try {
  const auto device = ricci::Device::best();
  // The Gauss-Lobatto-Legendre rule with five points.
  const double inner = std::sqrt(3.0 / 7);
  const auto nodes = ricci::Tensor::from_values<double>({-1, -inner, 0, inner, 1}, {5}, device);
  const auto weights = ricci::Tensor::from_values<double>({0.1, 49.0 / 90, 32.0 / 45, 49.0 / 90, 0.1}, {5}, device);

  const ricci::Tensor u = sample(nodes);
  const ricci::Tensor ku = apply_stiffness(u, differentiation_matrix(nodes), weights);
  const auto energy = ricci::einsum("eijk,eijk->", u, ku).item<double>();

  const double known = 22.0 / 9;
  std::cout.precision(12);
  std::cout << "u . K u is " << energy << ", and the integral is " << known << '\n';
  return std::abs(energy - known) < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
