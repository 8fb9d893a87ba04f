// Fits a sum of outer products to a tensor of three axes, by alternating least squares:
//
//   example_cp_als [I J K RANK]
//
// The plans of cp_als.json are embedded in the program. Their extents are dynamic, so it needs no compiler at any size.
#include <Eigen/Cholesky>
#include <array>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>
#include <string>

namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using ricci::view;

/// For each factor, the two sides of its normal equations, given the other factors P and Q.
constexpr std::array normal_equations = {
    "M[i,r] = X[i,j,k] * P[j,r] * Q[k,r]; G[r,s] = (P[j,r] * P[j,s]) * (Q[k,r] * Q[k,s])",
    "M[j,r] = X[i,j,k] * P[k,r] * Q[i,r]; G[r,s] = (P[k,r] * P[k,s]) * (Q[i,r] * Q[i,s])",
    "M[k,r] = X[i,j,k] * P[i,r] * Q[j,r]; G[r,s] = (P[i,r] * P[i,s]) * (Q[j,r] * Q[j,s])"};

using Factors = std::array<Matrix, 3>;

void improve(Factors& factors, std::size_t mode, const ricci::Tensor& tensor) {
  Matrix& factor = factors[mode];
  Matrix gram(factor.cols(), factor.cols());
  ricci::run(normal_equations[mode], {{"X", tensor},
                                      {"P", view(factors[(mode + 1) % 3])},
                                      {"Q", view(factors[(mode + 2) % 3])},
                                      {"M", view(factor)},
                                      {"G", view(gram)}});
  factor = gram.ldlt().solve(factor.transpose()).transpose().eval();
}

ricci::Tensor expand(const Factors& factors) {
  return ricci::run("X[i,j,k] = A[i,r] * B[j,r] * C[k,r]",
                    {{"A", view(factors[0])}, {"B", view(factors[1])}, {"C", view(factors[2])}});
}

double relative_error(const ricci::Tensor& fit, const ricci::Tensor& tensor) {
  return ricci::run("e = sqrt(sum[i,j,k]((Y[i,j,k] - X[i,j,k])^2) / sum[i,j,k](X[i,j,k]^2))",
                    {{"Y", fit}, {"X", tensor}})
      .item<double>();
}

}  // namespace

int main(int count, char** arguments) try {
  std::array sizes = {40, 50, 60, 5};
  for (int index = 1; index < count; ++index) sizes.at(index - 1) = std::stoi(arguments[index]);
  Factors truth;
  Factors factors;
  for (std::size_t mode = 0; mode < 3; ++mode) {
    truth[mode] = Matrix::Random(sizes[mode], sizes[3]);
    factors[mode] = truth[mode] + 0.5 * Matrix::Random(sizes[mode], sizes[3]);
  }
  const ricci::Tensor tensor = expand(truth);
  double error = 1;
  int sweeps = 0;
  for (; error > 1e-9 && sweeps < 500; ++sweeps) {
    for (std::size_t mode = 0; mode < 3; ++mode) improve(factors, mode, tensor);
    error = relative_error(expand(factors), tensor);
  }
  const std::uint64_t built = ricci::cache_statistics().plans_built;
  std::cout << "the relative error is " << error << " after " << sweeps << " sweeps, for which " << built
            << " plans were built\n";
  return error <= 1e-9 && built == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
