#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/product.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda {

/// A struct of types, constants and static functions, which is how the kernel library is told about a problem.
class Description {
 public:
  explicit Description(std::string name) : name_(std::move(name)) {}

  Description& type(std::string_view name, std::string_view definition);
  Description& walk(std::string_view name, const Walk& walk);
  Description& number(std::string_view name, std::int64_t value);
  Description& flag(std::string_view name, bool value);
  Description& function(std::string_view signature, std::string_view result);

  /// `Index name(Point p)`, the sum of the positions times `strides`.
  Description& offset(std::string_view name, const PerAxis& strides);

  /// `bool name(Point p)`, true if the point is below `limits` on each of `axes`.
  Description& bounds(std::string_view name, const Axes& axes, const PerAxis& limits);

  /// `factor(x0)`, for an operand of a product.
  Description& factor(const Factor& factor);

  std::string text() const;

 private:
  std::string name_;
  std::string members_;
};

/// How a thread's vector lies in an operand: see device/operand.cuh.
struct VectorAccess {
  std::int64_t width = 1;
  std::int64_t step = 1;
};

/// Puts together the source of one routine: its arguments, its operands' descriptions and its problem's.
class Source {
 public:
  /// `entry` names both a function of the kernel library and the header that holds it.
  Source(const Nest& nest, std::string_view entry) : nest_(nest), entry_(entry) {}

  /// Each of these also makes the operand known to the problem by `name`.
  Description& input(std::string_view name, const Operand& operand, VectorAccess access);
  Description& output(const Operand& operand, VectorAccess access);

  /// Gives the problem `name(arguments)`, which is the start of some raw scratch memory.
  void scratch(std::string_view name, std::int64_t offset, bool is_written);

  /// Gives the problem `Inputs` and `term`. The inputs must be named by `input_name`.
  void term();

  /// Gives the problem `Value` and `finish`.
  void finish();

  /// Gives the problem `identity` and `combine`.
  void combiner();

  /// Gives the problem the walks over the four groups of a product, each as far as `extents`.
  void groups(const Product& product, const PerAxis& extents);

  Description& problem() { return problem_; }

  /// `resident` blocks are to fit on a multiprocessor, which caps their registers.
  codegen::Routine routine(std::string_view family, std::string schedule, codegen::Geometry geometry,
                           std::int64_t resident) const;

 private:
  struct Pointer {
    std::string name;
    std::string type;
    codegen::Argument argument;
  };

  Description& operand(std::string_view name, const Operand& operand, VectorAccess access, std::string_view constness);

  const Nest& nest_;
  std::string entry_;
  std::vector<Pointer> pointers_;
  std::deque<Description> operands_;
  Description problem_{"Problem"};
};

/// "In0", "In1" and so on.
std::string input_name(std::size_t input);

}  // namespace ricci::cuda
