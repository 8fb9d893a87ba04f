#include "compiler/frontend/statements/siblings.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "compiler/frontend/statements/uses.hpp"

namespace ricci::statements {
namespace {

/// The reductions that have a subscript from which one index alone can take its extent.
struct Siblings {
  std::vector<syntax::Node*> reductions{};
  bool has_shift = false;
};

void find_siblings(syntax::Node& node, const Symbols& symbols, std::map<std::string_view, Siblings>& by_index) {
  if (node.kind == syntax::Kind::reduction) {
    for (const Use& use : uses_in(node, symbols).plain) {
      if (use.indices.size() != 1 || wraps(use.form)) continue;
      if (std::ranges::count(node.words, *use.indices.begin()) == 0) continue;
      Siblings& siblings = by_index[*use.indices.begin()];
      if (siblings.reductions.empty() || siblings.reductions.back() != &node) siblings.reductions.push_back(&node);
      siblings.has_shift = siblings.has_shift || !use.is_bare;
    }
  }
  for (syntax::Node& child : node.children) find_siblings(child, symbols, by_index);
}

void rename_index(syntax::Node& node, std::string_view old_name, std::string_view new_name) {
  if (node.kind == syntax::Kind::index && node.word == old_name) node.word = new_name;
  if (node.kind == syntax::Kind::reduction) std::ranges::replace(node.words, old_name, new_name);
  for (syntax::Node& child : node.children) rename_index(child, old_name, new_name);
}

}  // namespace

std::deque<std::string> part_siblings(syntax::Statement& statement, const Symbols& symbols) {
  std::map<std::string_view, Siblings> by_index;
  find_siblings(statement.right, symbols, by_index);
  for (const syntax::Bound& bound : statement.bounds) by_index.erase(bound.index);

  std::deque<std::string> names;
  Names taken = uses_in(statement.right, symbols).indices;
  for (const auto& [index, siblings] : by_index) {
    std::string name(index);
    for (std::size_t i = 1; siblings.has_shift && i < siblings.reductions.size(); ++i) {
      while (taken.contains(name)) name += '\'';
      rename_index(*siblings.reductions[i], index, *taken.insert(names.emplace_back(name)).first);
    }
  }
  return names;
}

}  // namespace ricci::statements
