// A program that compiles nothing when it runs. CMakeLists.txt has ricci_precompile turn ahead_of_time.json into a
// folder of plans, whose path is this program's argument. The manifest was recorded by one run with RICCI_RECORD.
//
// It finds the largest eigenvalue of a chain of springs by power iteration, and checks it against the closed form.
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <numbers>
#include <ricci/ricci.hpp>

int main(int count, char** arguments) try {
  const ricci::Options options{.device = ricci::Device::best(), .precompiled = count > 1 ? arguments[1] : ""};
  constexpr int masses = 16;
  const auto x = ricci::Tensor::random<double>({masses}, *options.device);
  const auto eigenvalue = ricci::Tensor::empty<double>({}, *options.device);
  constexpr const char* step = R"(
    y[i] = 2 * x[i] - pad(x[i-1], 0) - pad(x[i+1], 0)
    norm = sqrt(y[k] * y[k])
    x[i] = y[i] / norm)";
  for (int round = 0; round < 1000; ++round) ricci::run(step, {{"x", x}, {"norm", eigenvalue}}, options);

  const double exact = 2 + 2 * std::cos(std::numbers::pi / (masses + 1));
  const ricci::CacheStatistics statistics = ricci::cache_statistics();
  std::cout << "eigenvalue " << eigenvalue << ", exactly " << exact << '\n'
            << statistics.disk_hits << " loaded, " << statistics.kernels_compiled << " compiled\n";
  return std::abs(eigenvalue.item<double>() - exact) < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
