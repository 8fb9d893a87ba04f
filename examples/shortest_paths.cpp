// All shortest paths of a knight on a chessboard, by squaring the matrix of moves in the min-plus semiring. It runs on
// the best device, and is checked against a known count: the squares that lie 0, 1, ... 6 moves from a corner.
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>
#include <vector>

namespace {

constexpr int side = 8;

/// The distance between each two squares along paths of at most one move.
ricci::Tensor single_moves(ricci::Device device) {
  return ricci::run(R"(
    steps[r,c,s,d] = (r - s)^2 + (c - d)^2 where r < n, c < n, s < n, d < n
    D[n*r + c, n*s + d] = f32(select(steps[r,c,s,d] == 5, 1, select(steps[r,c,s,d] == 0, 0, inf))))",
                    {{"n", side}}, {.device = device});
}

/// Each run doubles the length of the paths that `distances` covers, in place, until none gets shorter.
void close_paths(const ricci::Tensor& distances) {
  constexpr const char* square = R"(
    next[i,j] = min[k](D[i,k] + D[k,j])
    changed   = any[i,j](next[i,j] < D[i,j])
    D[i,j]    = next[i,j])";
  const auto changed = ricci::Tensor::empty<bool>({}, distances.device());
  const ricci::Plan plan =
      ricci::compile(square, {{"D", distances.spec()}, {"changed", changed.spec()}}, {.device = distances.device()});
  std::cout << plan.explain() << '\n';
  do {
    plan.run({{"D", distances}, {"changed", changed}});
  } while (changed.item<bool>());
}

}  // namespace

int main() try {
  const ricci::Tensor distances = single_moves(ricci::Device::best());
  close_paths(distances);

  const std::vector<ricci::Tensor> results = ricci::run_for(R"(
    board[r,c] = i32(D[0, n*r + c]) where r < n, c < n
    count[m]   = sum[r,c](board[r,c] == m) where m < 7)",
                                                            {{"D", distances}, {"n", side}}, {"board", "count"});
  std::cout << "Moves from a corner, on " << distances.device().name() << ":\n"
            << results[0] << "\nSquares at each distance: " << results[1] << '\n';
  const std::vector<std::int64_t> known = {1, 2, 9, 20, 21, 10, 1};
  return results[1].to_vector<std::int64_t>() == known ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
