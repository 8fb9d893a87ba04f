#include "compiler/frontend/syntax/tree.hpp"

#include "compiler/support/fail.hpp"

namespace ricci::syntax {

std::string_view spanning(std::string_view first, std::string_view last) {
  const char* begin = first.data();
  return {begin, last.data() + last.size()};
}

Node leaf(Kind kind, std::string_view text) { return {.kind = kind, .text = text, .word = text, .children = {}}; }

const Node& ungrouped(const Node& node) { return node.kind == Kind::group ? ungrouped(node.children.front()) : node; }

void for_each_node(const Node& node, const std::function<void(const Node&, bool)>& visit, bool in_subscript) {
  visit(node, in_subscript);
  for (const Node& child : node.children) for_each_node(child, visit, in_subscript || has_subscripts(node.kind));
}

ir::Function function_of(std::string_view symbol, std::size_t arity) {
  if (symbol == "^" || symbol == "**") return ir::Function::pow;
  if (symbol == "&&") return ir::Function::multiply;
  if (symbol == "||") return ir::Function::add;
  for (const ir::Signature& signature : ir::signatures()) {
    if (signature.symbol == symbol && signature.arity == arity) return signature.function;
  }
  fail(ErrorKind::internal, "internal error: the operator {} has no function", symbol);
}

}  // namespace ricci::syntax
