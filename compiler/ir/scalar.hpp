#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/function.hpp"
#include "compiler/ir/index.hpp"
#include "ricci/dtype.hpp"

namespace ricci::ir {

struct Scalar;

/// Integers and bools hold the first alternative (a u64 as its bits), and floats and complex numbers the second. The
/// value is one that the type can hold, but for a float's rounding. Two constants are equal if their bits are.
struct Constant {
  std::variant<std::int64_t, std::complex<double>> value;

  bool operator==(const Constant&) const;
};

/// The value of an index, or of a sum of multiples of indices, as an i64.
struct Position {
  Subscript subscript{};

  bool operator==(const Position&) const = default;
};

/// The element that one of the enclosing definition's or kernel's loads reads.
struct Loaded {
  std::size_t load = 0;

  bool operator==(const Loaded&) const = default;
};

/// A load that is guarded and displaced: the one form of `pad`, of `//` and `%` in a subscript, and of a gather.
///
/// The first argument is a bool. Where it is false, no memory is touched, the load may lie outside its tensor, and the
/// value is zero. The other arguments are i64, and are added to the load's subscripts in a definition (one for each
/// axis of the tensor), or to its offset in a kernel (one in all).
struct GuardedLoad {
  std::size_t load = 0;
  std::vector<Scalar> arguments;  // An initialiser would need `Scalar` to be complete.

  bool operator==(const GuardedLoad&) const;
};

/// The result of an earlier reduction of the enclosing kernel.
struct Reduced {
  std::size_t reduction = 0;

  bool operator==(const Reduced&) const = default;
};

/// The types of a call follow its function's rule. All its arguments are evaluated, those of `select` too.
struct Call {
  Function function = Function::add;
  std::vector<Scalar> arguments;

  bool operator==(const Call&) const;
};

/// A typed scalar expression. Every conversion in it is an explicit cast. It is a tree: back ends work out equal
/// subtrees once.
struct Scalar {
  DType type = DType::f32;
  std::variant<Constant, Position, Loaded, GuardedLoad, Reduced, Call> node{};

  bool operator==(const Scalar&) const = default;
};

/// A small whole number, in any type.
Scalar constant(std::int64_t value, DType type);

/// Any real number, in a floating or complex type.
Scalar real_constant(double value, DType type);

/// The value of a constant of a real floating type.
std::optional<double> real_of(const Scalar& scalar);

/// `value` as `type`: the value itself if it has that type already.
Scalar cast(Scalar value, DType type);

/// A call whose type follows from the function's rule.
Scalar call(Function function, std::vector<Scalar> arguments);

/// The type that a call works in: that of its arguments, leaving aside a condition or a code.
DType working_type(const Call& call);

/// The result of combining no values: 0 for `add`, 1 for `multiply`, and the type's extremes for `min` and `max`.
Scalar identity(Function combiner, DType type);

/// The node's call, if it is one of `function`.
const Call* as_call(const Scalar& scalar, Function function);

bool reads_reduction(const Scalar& value);

/// A product or a quotient of floats behind a fence. Any other value needs none.
Scalar fenced(Scalar value);

/// The two factors of a term that a reduction takes in with a fused multiply-add; none for any other term. Back ends
/// fuse nothing else, so an expression has the same bits wherever it is worked out.
std::vector<Scalar> fused_factors(Function combiner, const Scalar& term);

/// The arguments of a call or of a guarded load; none for any other node.
std::span<const Scalar> arguments_of(const Scalar& scalar);
std::span<Scalar> arguments_of(Scalar& scalar);

/// The load that this very node reads, plainly or by a guarded load.
std::optional<std::size_t> load_of(const Scalar& scalar);

/// The same node, reading another load.
Scalar with_load(Scalar node, std::size_t load);

/// Visits every node, arguments first.
void for_each_node(const Scalar& scalar, const std::function<void(const Scalar&)>& visit);

/// Replaces every node, arguments first. What `replace` returns is not visited again.
Scalar transform(Scalar scalar, const std::function<Scalar(Scalar)>& replace);

/// The expression with another in the place of each part that equals `part`.
Scalar replaced(Scalar scalar, const Scalar& part, const Scalar& replacement);

/// The real operations in one evaluation of the tree.
double flops(const Scalar& scalar);

/// Says something of a node whose meaning only the enclosing definition or kernel knows: a position, a load, a guarded
/// load or a reduction's result.
template <class Result>
using ForLeaf = std::function<Result(const Scalar&)>;

/// The expression with each such node replaced. A guarded load's arguments are replaced before it is.
Scalar substitute(Scalar scalar, const ForLeaf<Scalar>& replacement);

/// Throws an internal error unless every node has the type that its rule gives.
void verify(const Scalar& scalar, const ForLeaf<DType>& type_of);

/// For a guarded load, `text_of` gives only the load's own text.
std::string to_string(const Scalar& scalar, const ForLeaf<std::string>& text_of);

}  // namespace ricci::ir
