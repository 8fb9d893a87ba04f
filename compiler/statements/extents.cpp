#include "compiler/statements/extents.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/statements/names.hpp"
#include "compiler/syntax/mistake.hpp"

namespace ricci::statements {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::reject;

/// A subscript, on the axis that it addresses.
struct Use {
  std::string_view tensor;
  std::size_t axis;
  std::int64_t length;
  Form form;
  Names indices;
  bool is_bare;
};

Use use_of(const Node& access, std::size_t axis, std::int64_t length) {
  const Node& subscript = access.children[axis];
  const std::vector<std::string_view> indices = free_indices(subscript);
  return {access.word,
          axis,
          length,
          form_of(subscript),
          Names(indices.begin(), indices.end()),
          ungrouped(subscript).kind == Kind::index};
}

bool wraps(const Form& form) {
  return std::ranges::any_of(form.divisions, [](const Division& division) {
    return division.function == ir::Function::modulo || wraps(division.dividend);
  });
}

/// The largest extent of `index` that keeps the subscript in bounds, given the others; nothing if there is no end to
/// it. A subscript that starts out of bounds gets 0 if it only moves further past the end, and otherwise 1, so that the
/// check of the bounds reports it.
std::optional<std::int64_t> largest_extent(const Use& use, std::string_view index, const Extents& known) {
  Extents extents;
  for (const std::string_view other : use.indices) {
    if (other == index) continue;
    if (known.at(other) == 0) return std::nullopt;
    extents.emplace(other, known.at(other));
  }
  const auto range_at = [&](std::int64_t extent) {
    extents[index] = extent;
    return range_of(use.form, extents);
  };
  const auto fits = [&](std::int64_t extent) {
    return range_at(extent).value_or(Range{-1, -1}).lies_within(use.length);
  };
  if (fits(ir::max_elements)) return std::nullopt;
  if (use.length == 0) return 0;
  if (!fits(1)) {
    const std::optional<Range> first = range_at(1);
    const std::optional<Range> all = range_at(ir::max_elements);
    return first && first->least >= 0 && (!all || all->most > first->most) && !wraps(use.form) ? 0 : 1;
  }
  std::int64_t fitting = 1;
  for (std::int64_t step = ir::max_elements / 2; step > 0; step /= 2) {
    if (fits(fitting + step)) fitting += step;
  }
  return fitting;
}

class Inference {
 public:
  Inference(const syntax::Statement& statement, const Symbols& symbols, const Shape* result) : symbols_(symbols) {
    collect(statement.left.children);
    collect({&statement.right, 1});
    for (std::size_t axis = 0; result != nullptr && axis < result->size(); ++axis) {
      stored_.push_back(use_of(statement.left, axis, (*result)[axis]));
    }
    for (const syntax::Bound& bound : statement.bounds) apply(bound);
  }

  Extents run() && {
    take_bare();
    for (const Use& use : plain_) {
      pending_.push_back(&use);
      for (const std::string_view index : use.indices) users_[index].push_back(&use);
    }
    while (close(largest_extents(std::exchange(pending_, {}))) || close(stored_extents()) || close(padded_extents())) {
    }
    for (const std::string_view index : indices_) {
      if (extents_.contains(index)) continue;
      reject(ErrorKind::shape, {index}, "nothing gives index {0} an extent: end the statement with where {0} < ...",
             index);
    }
    return std::move(extents_);
  }

 private:
  void collect(std::span<const Node> nodes, bool is_padded = false) {
    for (const Node& node : nodes) {
      if (node.kind == Kind::index) indices_.insert(node.word);
      if (node.kind == Kind::reduction) indices_.insert(node.words.begin(), node.words.end());
      for (std::size_t axis = 0; node.kind == Kind::access && axis < node.children.size(); ++axis) {
        if (is_gather(node.children[axis])) continue;
        (is_padded ? padded_ : plain_).push_back(use_of(node, axis, symbols_.at(node.word).shape[axis]));
      }
      const std::span<const Node> children = node.children;
      const std::size_t newly_padded = node.kind == Kind::pad ? 1 : 0;
      collect(children.first(newly_padded), true);
      collect(children.subspan(newly_padded), is_padded);
    }
  }

  void apply(const syntax::Bound& bound) {
    if (!indices_.contains(bound.index)) {
      reject(ErrorKind::syntax, {bound.index}, "{} has a bound, but the statement has no such index", bound.index);
    }
    const std::int64_t extent = constant_of(bound.extent, "a bound");
    if (extent < 0 || extent > ir::max_elements) {
      reject(extent < 0 ? ErrorKind::shape : ErrorKind::limit, {bound.extent.text},
             "the bound of {} is {}, but an extent is from 0 to 2^56", bound.index, extent);
    }
    if (const auto [first, is_new] = extents_.try_emplace(bound.index, extent); !is_new) {
      reject(ErrorKind::syntax, {first->first, bound.index}, "index {} has two bounds", bound.index);
    }
  }

  /// An index that stands bare takes that axis's extent, less what its shifted and scaled subscripts cannot reach.
  void take_bare() {
    std::map<std::string_view, const Use*> firsts;
    for (const Use& use : plain_) {
      if (!use.is_bare || extents_.contains(*use.indices.begin())) continue;
      const auto& [index, first] = *firsts.try_emplace(*use.indices.begin(), &use).first;
      if (first->length == use.length) continue;
      reject(ErrorKind::shape, {index, *use.indices.begin()}, "index {} is {} in {} (axis {}) but {} in {} (axis {})",
             index, first->length, first->tensor, first->axis, use.length, use.tensor, use.axis);
    }
    for (const auto& [index, first] : firsts) extents_[index] = first->length;
    for (const Use& use : plain_) {
      if (use.is_bare || use.indices.size() != 1 || !firsts.contains(*use.indices.begin()) || wraps(use.form)) continue;
      std::int64_t& extent = extents_[*use.indices.begin()];
      extent = std::min(extent, largest_extent(use, *use.indices.begin(), extents_).value_or(extent));
    }
  }

  std::optional<std::string_view> only_open_index(const Use& use) const {
    const auto is_open = [&](std::string_view index) { return !extents_.contains(index); };
    if (std::ranges::count_if(use.indices, is_open) != 1) return std::nullopt;
    return *std::ranges::find_if(use.indices, is_open);
  }

  /// The subscripts are weighed all at once, so that their order in the text does not matter.
  Extents largest_extents(const std::vector<const Use*>& uses) const {
    Extents found;
    for (const Use* use : uses) {
      const std::optional<std::string_view> index = only_open_index(*use);
      if (!index) continue;
      const std::optional<std::int64_t> largest = use->is_bare ? use->length : largest_extent(*use, *index, extents_);
      if (!largest) continue;
      std::int64_t& extent = found.try_emplace(*index, *largest).first->second;
      extent = std::min(extent, *largest);
    }
    return found;
  }

  Extents stored_extents() const {
    std::vector<const Use*> uses(stored_.size());
    std::ranges::transform(stored_, uses.begin(), [](const Use& use) { return &use; });
    return largest_extents(uses);
  }

  Extents padded_extents() const {
    Extents found;
    for (const Use& use : padded_) {
      if (use.indices.size() == 1 && only_open_index(use)) found.try_emplace(*use.indices.begin(), use.length);
    }
    return found;
  }

  /// Takes these extents, and says whether there were any.
  bool close(const Extents& found) {
    for (const auto& [index, extent] : found) {
      extents_.emplace(index, extent);
      pending_.insert(pending_.end(), users_[index].begin(), users_[index].end());
    }
    return !found.empty();
  }

  const Symbols& symbols_;
  Names indices_;
  std::vector<Use> plain_;
  std::vector<Use> padded_;
  std::vector<Use> stored_;
  std::map<std::string_view, std::vector<const Use*>> users_;  ///< The plain subscripts that hold each index.
  std::vector<const Use*> pending_;  ///< Those in which an index has closed since they were last weighed.
  Extents extents_;
};

}  // namespace

Extents infer_extents(const syntax::Statement& statement, const Symbols& symbols, const Shape* result) {
  return Inference(statement, symbols, result).run();
}

}  // namespace ricci::statements
