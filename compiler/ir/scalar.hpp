#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ricci/dtype.hpp"

namespace ricci::ir {

/// The scalar functions. Each has a row in the table of scalar.cpp and a lowering in each back end.
enum class Function : std::uint8_t {
  add,       ///< Wraps for integers; "or" for bools.
  multiply,  ///< Wraps for integers; "and" for bools.
  cast,  ///< To the node's type. Float to integer truncates and saturates, and NaN gives 0. Complex to real is illegal.
};

std::string_view name_of(Function function);

/// What a reduction with this combiner is called: "sum" for `add`. Empty if the function cannot combine.
std::string_view reduction_name(Function combiner);

/// The real operations in one call: a complex product has six.
double flops(Function function, DType type);

struct Scalar;

/// Integers and bools hold the first alternative, and floats and complex numbers the second.
struct Constant {
  std::variant<std::int64_t, std::complex<double>> value;

  bool operator==(const Constant&) const = default;
};

/// The element that one of the enclosing definition's or kernel's loads reads.
struct Loaded {
  std::size_t load = 0;

  bool operator==(const Loaded&) const = default;
};

/// The result of an earlier stage of the enclosing kernel.
struct Reduced {
  std::size_t stage = 0;

  bool operator==(const Reduced&) const = default;
};

/// Apart from a cast, a call's arguments have the call's own type, which is never a 16-bit float.
struct Call {
  Function function = Function::add;
  std::vector<Scalar> arguments;  // An initialiser would need `Scalar` to be complete.

  bool operator==(const Call&) const;
};

/// A typed scalar expression. Every conversion in it is an explicit cast.
struct Scalar {
  DType type = DType::f32;
  std::variant<Constant, Loaded, Reduced, Call> node{};

  bool operator==(const Scalar&) const = default;
};

/// `value` as `type`: the value itself if it has that type already.
Scalar cast(Scalar value, DType type);

/// A call whose type follows from the function's rule.
Scalar call(Function function, std::vector<Scalar> arguments);

/// The result of combining no values: 0 for `add`, 1 for `multiply`.
Scalar identity(Function combiner, DType type);

/// The real operations in one evaluation.
double flops(const Scalar& scalar);

/// Says something of a load or of a stage's result, whose meaning only the enclosing definition or kernel knows.
template <class Result>
using ForLeaf = std::function<Result(const Scalar&)>;

/// The expression with each load and each stage's result replaced.
Scalar substitute(Scalar scalar, const ForLeaf<Scalar>& replacement);

/// Throws an internal error unless every node has the type that its rule gives.
void verify(const Scalar& scalar, const ForLeaf<DType>& type_of);

std::string to_string(const Scalar& scalar, const ForLeaf<std::string>& text_of);

}  // namespace ricci::ir
