#include "compiler/passes/split_quotients.hpp"

#include <optional>
#include <utility>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::compiler {
namespace {

/// The real part of a value that is known to have no other.
std::optional<ir::Scalar> as_real(const ir::Scalar& value) {
  const DType part = ir::part_type(value.type);
  if (part == value.type) return value;
  if (const auto* constant = std::get_if<ir::Constant>(&value.node)) {
    if (std::get<std::complex<double>>(constant->value).imag() == 0) return ir::Scalar{part, *constant};
  } else if (const ir::Call* conversion = as_call(value, ir::Function::cast)) {
    if (std::optional<ir::Scalar> source = as_real(conversion->arguments[0])) return cast(std::move(*source), part);
  }
  return std::nullopt;
}

ir::Scalar split_quotient(ir::Scalar node) {
  using enum ir::Function;
  const ir::Call* quotient = as_call(node, divide);
  if (quotient == nullptr || ir::class_of(node.type) != ir::TypeClass::complex || !can_repeat(node)) return node;
  const std::optional<ir::Scalar> divisor = as_real(quotient->arguments[1]);
  if (!divisor) {
    return quotient->arguments[0] == ir::constant(1, node.type) ? ir::call(rcp, {quotient->arguments[1]}) : node;
  }
  const auto share = [&](ir::Function part) {
    return ir::call(divide, {ir::call(part, {quotient->arguments[0]}), *divisor});
  };
  return ir::call(complex, {share(real), share(imag)});
}

}  // namespace

ir::Program split_quotients(ir::Program program) {
  for (ir::Definition& definition : program.definitions) {
    definition.body = transform(std::move(definition.body), split_quotient);
  }
  return program;
}

}  // namespace ricci::compiler
