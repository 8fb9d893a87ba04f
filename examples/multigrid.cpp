// Solves Poisson's equation on the unit square by multigrid, on Eigen's matrices: once with index statements, and once
// with plain loops. The solution is 0 on two sides and has no slope across the others. Each grid has a value at the
// centre of each cell, and two rings of ghost cells that hold those conditions.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // GCC 12 finds this in its own intrinsics for AVX-512.
#endif

#include <Eigen/Core>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <numbers>
#include <ricci/ricci.hpp>
#include <vector>

#include <string>
#include "timing.hpp"

namespace {

using Eigen::MatrixXd;
using ricci::view;

/// Its cells count from 2 to n + 1.
struct Grid {
  explicit Grid(int cells) : n(cells), u(MatrixXd::Zero(n + 4, n + 4)), spare(u), f(u) {}

  int n;
  MatrixXd u;
  MatrixXd spare;
  MatrixXd f;  ///< The source, times the area of a cell.
};

struct WithRicci {
  /// Runs statements that assign the cells of v, and then sets its ghost cells.
  static void update(const std::string& statements, const std::vector<ricci::Binding>& bindings) {
    ricci::run(statements + R"(
        v[1-a,j] = -v[2+a,j]  where a < 2;   v[n+2+a,j] = -v[n+1-a,j]  where a < 2
        v[i,1-a] = v[i,2+a]   where a < 2;   v[i,n+2+a] = v[i,n+1-a]   where a < 2)",
               bindings, {.threads = 1, .specialize = ricci::Specialize::always});
  }

  /// Two sweeps of Jacobi's method, damped by 4/5.
  static void smooth(Grid& grid) {
    update(R"(
        t[i,j] = 0.2 * (u[i+1,j+1] + u[i,j+1] + u[i+2,j+1] + u[i+1,j] + u[i+1,j+2] + f[i+1,j+1])
        v[i+2,j+2] = 0.2 * (t[i+1,j+1] + t[i,j+1] + t[i+2,j+1] + t[i+1,j] + t[i+1,j+2] + f[i+2,j+2]))",
           {{"u", view(grid.u)}, {"f", view(grid.f)}, {"v", view(grid.spare)}, {"n", grid.n}});
    grid.u.swap(grid.spare);
  }

  static void restrict_residual(Grid& fine, Grid& coarse) {
    update(R"(
        r[i,j] = f[i+2,j+2] + u[i+1,j+2] + u[i+3,j+2] + u[i+2,j+1] + u[i+2,j+3] - 4 * u[i+2,j+2]
        v[i+2,j+2] = sum[a,b](r[2*i+a,2*j+b])  where i < n, j < n, a < 2, b < 2)",
           {{"u", view(fine.u)}, {"f", view(fine.f)}, {"v", view(coarse.f)}, {"n", coarse.n}});
  }

  static void correct(Grid& fine, const Grid& coarse) {
    ricci::run("u[2*i+a,2*j+b] += e[i+1,j+1]  where a < 2, b < 2", {{"u", view(fine.u)}, {"e", view(coarse.u)}},
               {.threads = 1, .specialize = ricci::Specialize::always});
  }
};

/// These need only the inner ring of ghost cells.
struct WithLoops {
  static void set_ghosts(int n, MatrixXd& v) {
    v.row(1) = -v.row(2);
    v.row(n + 2) = -v.row(n + 1);
    v.col(1) = v.col(2);
    v.col(n + 2) = v.col(n + 1);
  }

  static void smooth(Grid& grid) {
    auto& [n, u, v, f] = grid;
    for (int sweep = 0; sweep < 2; ++sweep) {
      for (int j = 2; j < n + 2; ++j) {
        for (int i = 2; i < n + 2; ++i) {
          v(i, j) = 0.2 * (u(i, j) + u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + f(i, j));
        }
      }
      set_ghosts(n, v);
      u.swap(v);
    }
  }

  static void restrict_residual(Grid& fine, Grid& coarse) {
    auto& [n, u, r, f] = fine;
    for (int j = 2; j < n + 2; ++j) {
      for (int i = 2; i < n + 2; ++i) {
        r(i, j) = f(i, j) + u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j);
      }
    }
    for (int j = 2; j < n + 2; j += 2) {
      for (int i = 2; i < n + 2; i += 2) {
        coarse.f(i / 2 + 1, j / 2 + 1) = r(i, j) + r(i + 1, j) + r(i, j + 1) + r(i + 1, j + 1);
      }
    }
  }

  static void correct(Grid& fine, const Grid& coarse) {
    for (int j = 2; j < fine.n + 2; ++j) {
      for (int i = 2; i < fine.n + 2; ++i) fine.u(i, j) += coarse.u(i / 2 + 1, j / 2 + 1);
    }
    set_ghosts(fine.n, fine.u);
  }
};

template <class Method>
void v_cycle(std::vector<Grid>& grids, std::size_t level = 0) {
  Grid& grid = grids[level];
  Method::smooth(grid);
  if (level + 1 < grids.size()) {
    Method::restrict_residual(grid, grids[level + 1]);
    grids[level + 1].u.setZero();
    v_cycle<Method>(grids, level + 1);
    Method::correct(grid, grids[level + 1]);
  }
  Method::smooth(grid);
}

/// Gives the grid a source of two waves, and returns the exact solution of its equations, since each wave is an
/// eigenvector.
MatrixXd pose_problem(Grid& grid) {
  MatrixXd solution = grid.u;
  for (const auto& [along, across] : {std::pair(1, 1), std::pair(5, 2)}) {
    const double step = std::numbers::pi / grid.n;
    const Eigen::ArrayXd angles = step * Eigen::ArrayXd::LinSpaced(grid.n + 4, -1.5, grid.n + 1.5);
    const MatrixXd wave = (along * angles).sin().matrix() * (across * angles).cos().matrix().transpose();
    grid.f += 4 * (std::pow(std::sin(along * step / 2), 2) + std::pow(std::sin(across * step / 2), 2)) * wave;
    solution += wave;
  }
  return solution;
}

}  // namespace

int main(int count, char** arguments) try {
  constexpr int cycles = 24;
  std::vector<Grid> ours;
  for (int cells = count > 1 ? std::stoi(arguments[1]) : 2048; cells >= 2; cells /= 2) ours.emplace_back(cells);
  const MatrixXd solution = pose_problem(ours.at(0));
  std::vector<Grid> plain = ours;

  const std::vector<double> seconds =
      race({[&] { v_cycle<WithRicci>(ours); }, [&] { v_cycle<WithLoops>(plain); }}, cycles);
  const auto error_of = [&](const Grid& grid) {
    return (grid.u - solution).block(2, 2, grid.n, grid.n).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
  };
  const double error = error_of(ours[0]) + error_of(plain[0]);
  std::cout << "the errors after " << cycles << " cycles add up to " << error << "\na cycle takes " << seconds[0] * 1e3
            << " ms, and " << seconds[1] * 1e3 << " ms with plain loops: " << seconds[1] / seconds[0]
            << " times as long\n";
  return error < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return EXIT_FAILURE;
}
