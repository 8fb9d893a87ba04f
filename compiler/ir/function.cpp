#include "compiler/ir/function.hpp"

#include <array>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

constexpr Domain bools{.bools = true};
constexpr Domain floats{.floats = true};
constexpr Domain inexact{.floats = true, .complexes = true};
constexpr Domain reals{.integers = true, .floats = true};
constexpr Domain ordered{.bools = true, .integers = true, .floats = true};
constexpr Domain numbers{.integers = true, .floats = true, .complexes = true};
constexpr Domain anything{.bools = true, .integers = true, .floats = true, .complexes = true};

using F = Function;
using R = TypeRule;

constexpr auto table = std::to_array<Signature>({
#define FUNCTION(name, arity, domain, ...) {F::name, #name, arity, domain, R::__VA_ARGS__},
#include "compiler/ir/functions.def"
#undef FUNCTION
});

}  // namespace

bool Domain::contains(DType type) const {
  const TypeClass kind = class_of(type);
  if (kind == TypeClass::boolean) return bools;
  if (kind == TypeClass::complex) return complexes;
  return kind == TypeClass::floating ? floats && arithmetic_type(type) == type : integers;
}

std::span<const Signature> signatures() { return table; }

const Signature& signature_of(Function function) { return table.at(static_cast<std::size_t>(function)); }

DType result_type(Function function, DType type) {
  ensure(function != F::cast, "a cast is told its type");
  switch (signature_of(function).rule) {
    case R::part:
      return part_type(type);
    case R::predicate:
      return DType::boolean;
    case R::complex:
      return type == DType::f32 ? DType::c64 : DType::c128;
    case R::integer:
      return DType::i64;
    case R::key:
      return DType::u32;
    default:
      return type;
  }
}

double flops(Function function, DType type) {
  const Signature& signature = signature_of(function);
  return class_of(type) == TypeClass::complex ? signature.complex_cost : signature.real_cost;
}

std::string_view reduction_name(Function combiner) {
  if (combiner == F::add) return "sum";
  if (combiner == F::multiply) return "prod";
  return combiner == F::min || combiner == F::max ? name_of(combiner) : "";
}

}  // namespace ricci::ir
