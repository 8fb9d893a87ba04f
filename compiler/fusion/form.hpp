// The shapes of kernel that back ends run fast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "compiler/analysis/contraction.hpp"
#include "compiler/analysis/cost_model.hpp"

namespace ricci::fusion {

/// A reduction as a contraction, if it is one that is worth tiles.
std::optional<ir::Contraction> as_tiled_product(const ir::Dag& dag, std::size_t reduction);

/// How a group is shared out among threads. Short reductions may stand anywhere in any form, since one thread runs
/// each.
struct Form {
  enum class Kind : std::uint8_t {
    map,        ///< No long reduction. All stores have the same axes.
    reduction,  ///< Long reductions over the same axes, of which no other long reduction or store runs over those axes
                ///< again.
    rows,       ///< Long reductions over the same axes, which read each other, or whose stores run over those axes too.
    product,    ///< A tiled product, and stores of functions of it or of one reduction that reduces such a function.
    traversal,  ///< Segments, scans or a sort. One thread runs each other reduction, however long it is.
  };

  Kind kind = Kind::map;
  ir::AxisSet parallel{};                             ///< The axes of the stores that no long reduction reduces.
  std::map<std::size_t, ir::Contraction> products{};  ///< By their reductions.
};

/// The group's form, if a reduction counts as short up to this many terms, those of the reductions nested in it
/// included.
std::optional<Form> form_of(const ir::Group& group, const ir::Dag& dag, double max_short_terms,
                            const compiler::CostModel& costs);

}  // namespace ricci::fusion
