#include "compiler/frontend/statements/starts.hpp"

#include <map>

#include "compiler/frontend/statements/form.hpp"
#include "compiler/frontend/syntax/mistake.hpp"
#include "compiler/ir/layout.hpp"

namespace ricci::statements {
namespace {

/// Returns whether the node uses the index.
bool note_start(syntax::Node& node, std::string_view index, std::int64_t start) {
  const bool reduces_it = node.kind == syntax::Kind::reduction && node.words == std::vector{index};
  bool is_used = reduces_it || (node.kind == syntax::Kind::index && node.word == index);
  if (is_used) node.start = start;
  for (syntax::Node& child : node.children) is_used = note_start(child, index, start) || is_used;
  return is_used;
}

}  // namespace

void apply_starts(syntax::Statement& statement) {
  using syntax::reject;
  std::map<std::string_view, std::int64_t> starts;
  for (const auto& [index, limit, shift] : statement.starts) {
    const std::int64_t value = constant_of(limit, "the start of a range");
    if (value < -ir::max_elements || value > ir::max_elements) {
      reject(ErrorKind::limit, {limit.text}, "the start of {} is {}, but the limit is 2^56 either way", index, value);
    }
    if (const auto [first, is_new] = starts.try_emplace(index, value + shift); !is_new) {
      reject(ErrorKind::syntax, {first->first, index}, "index {} has two starts", index);
    }
    const bool is_on_left = note_start(statement.left, index, value + shift);
    if (!note_start(statement.right, index, value + shift) && !is_on_left) {
      reject(ErrorKind::syntax, {index}, "{} has a bound, but the statement has no such index", index);
    }
  }
  for (syntax::Bound& bound : statement.bounds) bound.shift -= starts[bound.index];
}

}  // namespace ricci::statements
