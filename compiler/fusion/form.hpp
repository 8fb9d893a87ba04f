// The shapes of kernel that back ends run fast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/group.hpp"

namespace ricci::fusion {

/// Distinct, and in rising order.
using Axes = std::vector<ir::AxisId>;

Axes join(const Axes& left, const Axes& right);
Axes without(const Axes& axes, const Axes& removed);

/// The axes that the expressions of one group vary along.
class Variation {
 public:
  explicit Variation(const ir::Group& group);

  Axes of(const ir::Scalar& scalar) const;

  /// Leaves aside the node's arguments.
  Axes of_node(const ir::Scalar& node) const;

  const Axes& of_stage(std::size_t stage) const { return stages_[stage]; }

 private:
  const ir::Group& group_;
  std::vector<Axes> stages_;
};

/// A stage whose term is a function of two values, each of which is the same along some axis of the result.
struct TiledProduct {
  std::size_t stage = 0;
  ir::Scalar left{};
  ir::Scalar right{};
};

std::optional<TiledProduct> as_product(const ir::Group& group, const Variation& variation, std::size_t stage);

/// How a group is shared out among threads. Short stages may stand anywhere in any form, since one thread runs each.
struct Form {
  enum class Kind : std::uint8_t {
    map,        ///< No long stage. All stores have the same axes.
    reduction,  ///< Long stages over the same axes, of which no other long stage or store runs over those axes again.
    rows,       ///< Long stages over the same axes, which read each other, or whose stores run over those axes too.
    product,    ///< A tiled product and one store. One more stage may reduce a function of the product.
  };

  Kind kind = Kind::map;
  Axes parallel{};  ///< The axes of the stores that no long stage reduces.
  std::optional<TiledProduct> product{};
};

/// The group's form, if a stage counts as short up to this many terms, those of the stages nested in it included.
std::optional<Form> form_of(const ir::Group& group, const Variation& variation, double max_short_terms);

}  // namespace ricci::fusion
