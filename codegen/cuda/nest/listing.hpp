// Scalar expressions as CUDA C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/kernel.hpp"

namespace ricci::cuda {

/// A value that a listing has at hand, at its own point, under a name.
struct Given {
  ir::Scalar value{};
  std::string name{};
};

enum class Accuracy : std::uint8_t {
  full,
  /// The values go into long sums, whose bounds leave room for less accurate factors: a quotient in f64 that is within
  /// 2 ulp, and an exponential in f32 that is off by an ulp of its argument, if that is itself worked out.
  summed,
  /// In f32, an exponential is as far off as its argument's own rounding could make it, and underflows to 0 early. A
  /// quotient is within 2 ulp.
  rough,
};

/// A load that a listing does itself, one element at a time.
struct DirectLoad {
  std::size_t load = 0;
  double times = 1;  ///< For each evaluation.
};

/// About how many instructions some arithmetic takes.
struct Operations {
  double plain = 0;
  double f64 = 0;

  /// Counts calls of `function` in `type`.
  void add(ir::Function function, DType type, double times = 1);

  /// Counts what a reduction does with a term, which is nothing if that fuses with the sum.
  void add_step(const ir::Reduce& reduction);
};

/// Code that works out some expressions at a point `p`, given the kernel's `arguments`. Equal parts are worked out
/// once. A reduction that is not given becomes a loop, which holds only what varies in it.
struct Listing {
  std::string statements{};
  std::vector<std::string> results{};  ///< An expression for each value.

  std::set<std::string> names{};  ///< The givens that it uses.
  bool uses_point = false;
  bool uses_parameters = false;
  std::set<std::size_t> buffers{};  ///< Those that it takes from `arguments`.
  std::set<std::string_view> headers{};

  std::vector<DirectLoad> loads{};
  Operations operations{};

  bool uses_arguments() const { return uses_parameters || !buffers.empty(); }
};

Listing make_listing(const ir::Kernel& kernel, std::span<const ir::Scalar> values, std::span<const Given> givens,
                     Accuracy accuracy = Accuracy::full);

/// A buffer's name among the arguments.
std::string argument_name(const ir::Kernel& kernel, std::size_t buffer);

}  // namespace ricci::cuda
