#include "compiler/frontend/statements/uses.hpp"

#include <span>
#include "compiler/frontend/syntax/mistake.hpp"

namespace ricci::statements {
namespace {

using syntax::Kind;
using syntax::Node;

Use use_of(const Node& access, std::size_t axis, const ir::Extent& length) {
  const Node& subscript = access.children[axis];
  const std::vector<std::string_view> indices = free_indices(subscript);
  Form form = form_of(subscript);
  if (std::optional<Form> back = from_end(form, length)) form = std::move(*back);
  if (has_sizes(form)) {
    syntax::reject(ErrorKind::shape, {subscript.text},
                   "a subscript may use a dynamic size only if it is that of its own axis: to count back from it, or "
                   "outside pad to take a remainder by it");
  }
  return {access.word,       subscript.text, axis, length, std::move(form), Names(indices.begin(), indices.end()),
          is_bare(subscript)};
}

void collect(Uses& uses, const Symbols& symbols, std::span<const Node> nodes, bool is_padded = false) {
  for (const Node& node : nodes) {
    if (node.kind == Kind::index) uses.indices.insert(node.word);
    if (node.kind == Kind::reduction) uses.indices.insert(node.words.begin(), node.words.end());
    for (std::size_t axis = 0; node.kind == Kind::access && axis < node.children.size(); ++axis) {
      const ir::Extent& length = symbols.at(node.word).shape[axis];
      if (is_gather(node.children[axis]) || (!is_padded && is_periodic(form_of(node.children[axis]), length))) continue;
      (is_padded ? uses.padded : uses.plain).push_back(use_of(node, axis, length));
    }
    const std::span<const Node> children = node.children;
    const std::size_t newly_padded = node.kind == Kind::pad ? 1 : 0;
    collect(uses, symbols, children.first(newly_padded), true);
    collect(uses, symbols, children.subspan(newly_padded), is_padded);
  }
}

}  // namespace

Uses uses_in(const Node& node, const Symbols& symbols) {
  Uses uses;
  collect(uses, symbols, {&node, 1});
  return uses;
}

Uses uses_in(const syntax::Statement& statement, const Symbols& symbols, const std::vector<ir::Extent>* result) {
  Uses uses;
  collect(uses, symbols, statement.left.children);
  collect(uses, symbols, {&statement.right, 1});
  for (std::size_t axis = 0; result != nullptr && axis < result->size(); ++axis) {
    const Use& use = uses.stored.emplace_back(use_of(statement.left, axis, (*result)[axis]));
    const bool moves_one_index =
        use.indices.size() == 1 && (use.form.constant != 0 || use.form.coefficients.begin()->second != 1);
    if (moves_one_index) uses.plain.push_back(use);
  }
  for (const syntax::Bound& bound : statement.bounds) {
    if (const std::optional<ir::Extent> length = dynamic_bound(bound.limit)) {
      uses.bounds.push_back({"its bound", bound.limit.text, 0, *length + bound.shift, {}, {bound.index}, true});
    }
  }
  return uses;
}

}  // namespace ricci::statements
