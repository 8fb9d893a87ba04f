#include "compiler/ir/scalar.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

enum class TypeRule : std::uint8_t {
  uniform,     ///< The arguments and the result have one type, in which arithmetic is done.
  conversion,  ///< The result has any type that the argument can be cast to.
};

struct Signature {
  std::string_view name;
  std::size_t arity;
  TypeRule rule;
  int real_flops = 0;
  int complex_flops = 0;
  std::string_view infix{};  ///< The operator that spells the function, if one does.
  int precedence = 0;
  std::string_view reduction{};
  int identity = 0;
};

// In the order of `Function`.
constexpr std::array signatures = {
    Signature{"add", 2, TypeRule::uniform, 1, 2, " + ", 1, "sum", 0},
    Signature{"multiply", 2, TypeRule::uniform, 1, 6, " * ", 2, "prod", 1},
    Signature{"cast", 1, TypeRule::conversion},
};

const Signature& signature_of(Function function) { return signatures.at(static_cast<std::size_t>(function)); }

void verify_types(const Call& node, DType type) {
  const Signature& signature = signature_of(node.function);
  ensure(node.arguments.size() == signature.arity, "a call has as many arguments as its function takes");
  for (const Scalar& argument : node.arguments) {
    if (signature.rule == TypeRule::conversion) {
      ensure(can_cast(argument.type, type), "no cast drops an imaginary part");
    } else {
      ensure(argument.type == type && arithmetic_type(type) == type, "a call's arguments have one arithmetic type");
    }
  }
}

std::string to_string(const Constant& constant) {
  if (const auto* integer = std::get_if<std::int64_t>(&constant.value)) return std::to_string(*integer);
  const auto number = std::get<std::complex<double>>(constant.value);
  return number.imag() == 0 ? fmt::format("{}", number.real()) : fmt::format("({}{:+}i)", number.real(), number.imag());
}

/// An operator is put in parentheses if it binds more loosely than `least_precedence`.
std::string print(const Scalar& scalar, const ForLeaf<std::string>& text_of, int least_precedence) {
  if (const auto* constant = std::get_if<Constant>(&scalar.node)) return to_string(*constant);
  const auto* node = std::get_if<Call>(&scalar.node);
  if (node == nullptr) return text_of(scalar);

  const Signature& signature = signature_of(node->function);
  if (!signature.infix.empty()) {
    const std::string text = fmt::format("{}{}{}", print(node->arguments[0], text_of, signature.precedence),
                                         signature.infix, print(node->arguments[1], text_of, signature.precedence + 1));
    return signature.precedence < least_precedence ? fmt::format("({})", text) : text;
  }
  std::vector<std::string> arguments;
  arguments.reserve(node->arguments.size());
  for (const Scalar& argument : node->arguments) arguments.push_back(print(argument, text_of, 0));
  return fmt::format("{}({})", node->function == Function::cast ? ricci::to_string(scalar.type) : signature.name,
                     fmt::join(arguments, ", "));
}

bool holds_integers(DType type) { return class_of(type) < TypeClass::floating; }

}  // namespace

bool Call::operator==(const Call&) const = default;

std::string_view name_of(Function function) { return signature_of(function).name; }

std::string_view reduction_name(Function combiner) { return signature_of(combiner).reduction; }

double flops(Function function, DType type) {
  const Signature& signature = signature_of(function);
  return class_of(type) == TypeClass::complex ? signature.complex_flops : signature.real_flops;
}

Scalar cast(Scalar value, DType type) {
  if (value.type == type) return value;
  Call node{Function::cast, {}};
  node.arguments.push_back(std::move(value));
  verify_types(node, type);
  return {type, std::move(node)};
}

Scalar call(Function function, std::vector<Scalar> arguments) {
  ensure(!arguments.empty() && signature_of(function).rule == TypeRule::uniform, "a call's arguments give its type");
  const DType type = arguments.front().type;
  Call node{function, std::move(arguments)};
  verify_types(node, type);
  return {type, std::move(node)};
}

Scalar identity(Function combiner, DType type) {
  ensure(!reduction_name(combiner).empty(), "a combiner has an identity");
  const int value = signature_of(combiner).identity;
  if (holds_integers(type)) return {type, Constant{std::int64_t{value}}};
  return {type, Constant{std::complex<double>(value)}};
}

double flops(const Scalar& scalar) {
  const auto* node = std::get_if<Call>(&scalar.node);
  if (node == nullptr) return 0;
  double total = flops(node->function, scalar.type);
  for (const Scalar& argument : node->arguments) total += flops(argument);
  return total;
}

Scalar substitute(Scalar scalar, const ForLeaf<Scalar>& replacement) {
  if (auto* node = std::get_if<Call>(&scalar.node)) {
    for (Scalar& argument : node->arguments) argument = substitute(std::move(argument), replacement);
  } else if (!std::holds_alternative<Constant>(scalar.node)) {
    return replacement(scalar);
  }
  return scalar;
}

void verify(const Scalar& scalar, const ForLeaf<DType>& type_of) {
  if (const auto* node = std::get_if<Call>(&scalar.node)) {
    verify_types(*node, scalar.type);
    for (const Scalar& argument : node->arguments) verify(argument, type_of);
  } else if (const auto* constant = std::get_if<Constant>(&scalar.node)) {
    ensure(std::holds_alternative<std::int64_t>(constant->value) == holds_integers(scalar.type),
           "a constant's value is of its type's kind");
  } else {
    ensure(type_of(scalar) == scalar.type, "a value that is read keeps its type");
  }
}

std::string to_string(const Scalar& scalar, const ForLeaf<std::string>& text_of) { return print(scalar, text_of, 0); }

}  // namespace ricci::ir
