// Finds the dense matrix products in a product of two block-sparse tensors.
//
// Each factor is seen as a sparse matrix of blocks. Its *pieces* are the choices of sections on its outer labels, which
// the other factor lacks, and its *depths* are those on the labels that both have. Pieces that have the same depths
// form a *band*, which is dense. Two bands that share some depths form a *sector*. In a symmetric tensor, these are the
// sectors of its charges.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/blocks/pattern.hpp"

namespace ricci::blocks {

template <class T>
using PerFactor = std::array<T, 2>;

struct Band {
  std::vector<Index> depths{};         ///< In rising order.
  std::vector<std::int64_t> pieces{};  ///< The size of each.
  std::vector<Index> blocks{};         ///< Those of each piece in turn, one for each depth.
  std::int64_t size = 0;               ///< Of all the pieces.
  std::int64_t batch = 1;

  /// The block of a piece at a position in `depths`.
  Index block(std::size_t piece, std::size_t position) const { return blocks[piece * depths.size() + position]; }
};

struct Sector {
  PerFactor<Index> bands{};
  std::vector<PerFactor<Index>> depths{};  ///< The position of each among those of both bands.
};

struct Join {
  Labels batch{};
  Labels summed{};
  PerFactor<Labels> outer{};

  std::vector<std::int64_t> depths{};  ///< The size of each, on the summed labels.
  PerFactor<std::vector<Band>> bands{};
  std::vector<Sector> sectors{};

  PerFactor<double> factor_elements{};  ///< Those that meet the other factor.
  double result_elements = 0;

  const Band& band(const Sector& sector, std::size_t factor) const { return bands[factor][sector.bands[factor]]; }

  std::int64_t depth(const Sector& sector, std::size_t index) const {
    return depths[band(sector, 0).depths[sector.depths[index][0]]];
  }
};

/// Each summed label is one that both factors have. Nothing if the product is past a limit.
std::optional<Join> join(const PerFactor<const Pattern*>& factors, const Labels& summed, const Legs& legs);

/// The blocks of the product: for each sector, and each piece of its second band, one for each piece of its first.
Pattern result_of(const Join& join, const PerFactor<const Pattern*>& factors);

}  // namespace ricci::blocks
