#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>
#include <vector>

int main() try {
  const std::vector<float> values = {1, 2, 3, 4};
  const ricci::Tensor matrix = ricci::view(values, {2, 2});
  const ricci::Tensor square = ricci::einsum("ij,jk->ik", matrix, matrix);
  const ricci::Plan for_gpu = ricci::compile("ij,jk->ik", {matrix.spec(), matrix.spec()}, {.target = "sm_90a"});
  std::cout << "Ricci " << ricci::version() << " gives\n" << square << '\n';
  const bool is_right = square.to_vector<float>() == std::vector<float>{7, 10, 15, 22} && !for_gpu.kernels().empty();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
