#include "compiler/ir/scalar.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::ir {
namespace {

bool holds_integers(DType type) { return class_of(type) < TypeClass::floating; }

bool is_leaf(const Scalar& scalar) {
  return !std::holds_alternative<Call>(scalar.node) && !std::holds_alternative<Constant>(scalar.node);
}

void verify_types(const Call& node, DType type) {
  const Signature& signature = signature_of(node.function);
  ensure(node.arguments.size() == signature.arity, "a call has as many arguments as its function takes");
  const DType working = working_type(node);
  if (signature.rule == TypeRule::conversion) {
    ensure(can_cast(working, type), "no cast drops an imaginary part");
    return;
  }
  for (std::size_t index = 0; index < signature.arity; ++index) {
    DType expected = working;
    if (signature.rule == TypeRule::choice && index == 0) expected = DType::boolean;
    if (signature.rule == TypeRule::check && index == 1) expected = DType::u32;
    ensure(node.arguments[index].type == expected, "a call's arguments have one arithmetic type");
  }
  ensure(signature.domain.contains(working), "a call works in an arithmetic type that its function is defined on");
  ensure(type == result_type(node.function, working), "a call has the type that its rule gives");
}

void verify_types(const GuardedLoad& node) {
  ensure(!node.arguments.empty(), "a guarded load has a condition");
  for (std::size_t index = 0; index < node.arguments.size(); ++index) {
    ensure(node.arguments[index].type == (index == 0 ? DType::boolean : DType::i64),
           "a guarded load has a bool and shifts");
  }
}

/// The largest value of an integer type, or the least.
std::int64_t extreme(DType type, bool largest) {
  const std::size_t spare_bits = 64 - 8 * size_of(type);
  if (class_of(type) == TypeClass::signed_integer) return (largest ? INT64_MAX : INT64_MIN) >> spare_bits;
  if (!largest) return 0;
  return type == DType::boolean ? 1 : static_cast<std::int64_t>(UINT64_MAX >> spare_bits);
}

std::string to_string(const Constant& constant, DType type) {
  if (const auto* integer = std::get_if<std::int64_t>(&constant.value)) {
    if (type == DType::boolean) return *integer != 0 ? "true" : "false";
    return type == DType::u64 ? std::to_string(static_cast<std::uint64_t>(*integer)) : std::to_string(*integer);
  }
  const auto number = std::get<std::complex<double>>(constant.value);
  return number.imag() == 0 ? fmt::format("{}", number.real()) : fmt::format("({}{:+}i)", number.real(), number.imag());
}

class ScalarPrinter {
 public:
  explicit ScalarPrinter(const ForLeaf<std::string>& text_of) : text_of_(text_of) {}

  /// An operator is put in parentheses if it binds more loosely than `least_precedence`.
  std::string print(const Scalar& scalar, int least_precedence = 0) const {
    if (const auto* constant = std::get_if<Constant>(&scalar.node)) return to_string(*constant, scalar.type);
    if (const auto* guarded = std::get_if<GuardedLoad>(&scalar.node)) {
      return fmt::format("load_if({}, {})", text_of_(scalar), print(guarded->arguments));
    }
    if (const auto* node = std::get_if<Call>(&scalar.node)) return print(*node, scalar.type, least_precedence);
    const std::string text = text_of_(scalar);
    const bool is_sum = std::holds_alternative<Position>(scalar.node) && text.find_first_of(" *") != std::string::npos;
    return is_sum && least_precedence > signature_of(Function::add).precedence ? fmt::format("({})", text) : text;
  }

 private:
  std::string print(std::span<const Scalar> arguments) const {
    std::vector<std::string> texts;
    texts.reserve(arguments.size());
    for (const Scalar& argument : arguments) texts.push_back(print(argument));
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  std::string print(const Call& node, DType type, int least_precedence) const {
    const Signature& signature = signature_of(node.function);
    if (node.function == Function::fence) return fmt::format("({})", print(node.arguments));
    if (node.function == Function::up_to) {
      return fmt::format("{} <= {}", print(node.arguments[0]), print(node.arguments[1]));
    }
    if (node.function == Function::between) {
      return fmt::format("{1} <= {0} && {0} < {2}", print(node.arguments[0]), print(node.arguments[1]),
                         print(node.arguments[2]));
    }
    if (signature.symbol.empty()) {
      return fmt::format("{}({})", node.function == Function::cast ? ricci::to_string(type) : signature.name,
                         print(node.arguments));
    }
    std::string_view symbol = signature.symbol;
    if (type == DType::boolean && node.function == Function::add) symbol = "||";
    if (type == DType::boolean && node.function == Function::multiply) symbol = "&&";
    const std::string last = print(node.arguments.back(), signature.precedence + 1);
    const std::string text =
        signature.arity == 1 ? fmt::format("{}{}", symbol, last)
                             : fmt::format("{} {} {}", print(node.arguments[0], signature.precedence), symbol, last);
    return signature.precedence < least_precedence ? fmt::format("({})", text) : text;
  }

  const ForLeaf<std::string>& text_of_;
};

}  // namespace

bool Constant::operator==(const Constant& other) const {
  const auto* left = std::get_if<std::complex<double>>(&value);
  const auto* right = std::get_if<std::complex<double>>(&other.value);
  if (left == nullptr || right == nullptr) return value == other.value;
  using Bits = std::array<std::uint64_t, 2>;
  return std::bit_cast<Bits>(*left) == std::bit_cast<Bits>(*right);
}

bool GuardedLoad::operator==(const GuardedLoad&) const = default;
bool Call::operator==(const Call&) const = default;

Scalar constant(std::int64_t value, DType type) {
  if (holds_integers(type)) return {type, Constant{value}};
  return {type, Constant{std::complex<double>(static_cast<double>(value))}};
}

Scalar cast(Scalar value, DType type) {
  if (value.type == type) return value;
  Call node{Function::cast, {}};
  node.arguments.push_back(std::move(value));
  verify_types(node, type);
  return {type, std::move(node)};
}

Scalar call(Function function, std::vector<Scalar> arguments) {
  ensure(arguments.size() == signature_of(function).arity, "a call has as many arguments as its function takes");
  Call node{function, std::move(arguments)};
  const DType type = result_type(function, working_type(node));
  verify_types(node, type);
  return {type, std::move(node)};
}

DType working_type(const Call& call) {
  return call.arguments[signature_of(call.function).rule == TypeRule::choice ? 1 : 0].type;
}

Scalar real_constant(double value, DType type) { return {type, Constant{std::complex<double>(value)}}; }

std::optional<double> real_of(const Scalar& scalar) {
  const auto* number = std::get_if<Constant>(&scalar.node);
  if (number == nullptr || class_of(scalar.type) != TypeClass::floating) return std::nullopt;
  return std::get<std::complex<double>>(number->value).real();
}

Scalar replaced(Scalar scalar, const Scalar& part, const Scalar& replacement) {
  if (scalar == part) return replacement;
  for (Scalar& argument : arguments_of(scalar)) argument = replaced(std::move(argument), part, replacement);
  return scalar;
}

Scalar identity(Function combiner, DType type) {
  ensure(!reduction_name(combiner).empty(), "a combiner has an identity");
  if (combiner == Function::add || combiner == Function::multiply) {
    return constant(combiner == Function::add ? 0 : 1, type);
  }
  const bool largest = combiner == Function::min;
  if (holds_integers(type)) return constant(extreme(type, largest), type);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return {type, Constant{std::complex<double>(largest ? infinity : -infinity)}};
}

const Call* as_call(const Scalar& scalar, Function function) {
  const auto* node = std::get_if<Call>(&scalar.node);
  return node != nullptr && node->function == function ? node : nullptr;
}

bool reads_reduction(const Scalar& value) {
  return std::holds_alternative<Reduced>(value.node) || std::ranges::any_of(arguments_of(value), reads_reduction);
}

Scalar fenced(Scalar value) {
  const bool is_product = as_call(value, Function::divide) != nullptr || !fused_factors(Function::add, value).empty();
  if (!is_product || class_of(value.type) < TypeClass::floating) return value;
  std::vector<Scalar> arguments;
  arguments.push_back(std::move(value));
  return call(Function::fence, std::move(arguments));
}

std::vector<Scalar> fused_factors(Function combiner, const Scalar& term) {
  if (combiner != Function::add) return {};
  if (const Call* product = as_call(term, Function::multiply)) return product->arguments;
  const Call* square = as_call(term, Function::abs2);
  return square != nullptr && square->arguments[0].type == term.type ? std::vector(2, square->arguments[0])
                                                                     : std::vector<Scalar>();
}

std::span<const Scalar> arguments_of(const Scalar& scalar) {
  if (const auto* node = std::get_if<Call>(&scalar.node)) return node->arguments;
  if (const auto* node = std::get_if<GuardedLoad>(&scalar.node)) return node->arguments;
  return {};
}

std::span<Scalar> arguments_of(Scalar& scalar) {
  if (auto* node = std::get_if<Call>(&scalar.node)) return node->arguments;
  if (auto* node = std::get_if<GuardedLoad>(&scalar.node)) return node->arguments;
  return {};
}

std::optional<std::size_t> load_of(const Scalar& scalar) {
  if (const auto* node = std::get_if<Loaded>(&scalar.node)) return node->load;
  if (const auto* node = std::get_if<GuardedLoad>(&scalar.node)) return node->load;
  return std::nullopt;
}

Scalar with_load(Scalar node, std::size_t load) {
  auto* guarded = std::get_if<GuardedLoad>(&node.node);
  (guarded != nullptr ? guarded->load : std::get<Loaded>(node.node).load) = load;
  return node;
}

void for_each_node(const Scalar& scalar, const std::function<void(const Scalar&)>& visit) {
  for (const Scalar& argument : arguments_of(scalar)) for_each_node(argument, visit);
  visit(scalar);
}

Scalar transform(Scalar scalar, const std::function<Scalar(Scalar)>& replace) {
  for (Scalar& argument : arguments_of(scalar)) argument = transform(std::move(argument), replace);
  return replace(std::move(scalar));
}

double flops(const Scalar& scalar) {
  double total = 0;
  for_each_node(scalar, [&](const Scalar& each) {
    if (const auto* node = std::get_if<Call>(&each.node)) total += flops(node->function, working_type(*node));
  });
  return total;
}

Scalar substitute(Scalar scalar, const ForLeaf<Scalar>& replacement) {
  return transform(std::move(scalar), [&](Scalar node) {
    if (is_leaf(node)) return replacement(node);
    return node;
  });
}

void verify(const Scalar& scalar, const ForLeaf<DType>& type_of) {
  for_each_node(scalar, [&](const Scalar& each) {
    if (const auto* guarded = std::get_if<GuardedLoad>(&each.node)) verify_types(*guarded);
    if (const auto* node = std::get_if<Call>(&each.node)) {
      verify_types(*node, each.type);
    } else if (const auto* number = std::get_if<Constant>(&each.node)) {
      ensure(std::holds_alternative<std::int64_t>(number->value) == holds_integers(each.type),
             "a constant's value is of its type's kind");
    } else {
      ensure(type_of(each) == each.type, "a value that is read keeps its type");
    }
  });
}

std::string to_string(const Scalar& scalar, const ForLeaf<std::string>& text_of) {
  return ScalarPrinter(text_of).print(scalar);
}

}  // namespace ricci::ir
