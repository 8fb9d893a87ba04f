// What a product is, for fusion and for each back end, which add only their own limits.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/analysis/dag.hpp"

namespace ricci::ir {

/// A term, taken apart.
struct TermParts {
  std::vector<NodeId> factors{};  ///< From left to right, each once. Some may vary along no axis.
  std::vector<NodeId> joints{};   ///< The nodes that make the term of them.
};

/// A factor is a largest part that is the same along some axis of `whole`, so that several terms can share it. A load
/// under casts is one in any case, as is all else that is no call. `must_open` names what the caller cannot take as
/// one.
TermParts take_apart(const Dag& dag, std::span<const NodeId> terms, const AxisSet& whole,
                     const std::function<bool(NodeId)>& must_open = {});

/// Whether a node is a plain load, under any number of casts.
bool is_cast_load(const Dag& dag, NodeId id);

/// A reduction whose term is a function of two factors, as in a batch of matrix products `C[m,n] = A[m,k] * B[k,n]`.
/// Each of the four indices stands for a set of axes, which may be empty.
struct Contraction {
  struct Factor {
    NodeId node = 0;
    DType narrow_type = DType::f32;  ///< What it is cast from, or else its own.
  };

  Factor a{};
  Factor b{};
  AxisSet batch{};
  AxisSet m{};  ///< Those of the result that `b` does not vary along.
  AxisSet n{};
  AxisSet k{};
  std::vector<NodeId> joints{};

  /// Whether the factors are multiplied and the terms added, as tensor cores do.
  bool is_bilinear = false;

  /// Whether each factor serves several results, so that it pays to work in tiles.
  bool has_reuse() const { return !m.empty() && !n.empty(); }
};

/// Its factors are those of `take_apart`.
std::optional<Contraction> as_contraction(const Dag& dag, std::size_t reduction);

/// For a sum of products, the same with the two sides of the product as its factors, whether or not terms share them.
std::optional<Contraction> as_bilinear(const Dag& dag, std::size_t reduction);

}  // namespace ricci::ir
