#include "compiler/blocks/join.hpp"

#include <algorithm>
#include <utility>

#include "compiler/ir/lowered.hpp"
#include "compiler/shape_free/match.hpp"
#include "ricci/block_structure.hpp"

namespace ricci::blocks {
namespace {

/// The depth of each block of both factors, and how many of each factor's blocks each depth has.
struct Depths {
  PerFactor<std::vector<Index>> of_block{};
  std::vector<PerFactor<double>> counts{};
};

Depths number_depths(Join& made, const PerFactor<const Pattern*>& factors, const Legs& legs) {
  Depths depths;
  Numbering numbering;
  for (const std::size_t factor : {0, 1}) {
    const Pattern& pattern = *factors[factor];
    Projection shared(pattern, joined(made.batch, made.summed));
    const Projection summed(pattern, made.summed);
    for (std::size_t block = 0; block < pattern.count; ++block) {
      const Index depth = depths.of_block[factor].emplace_back(numbering.add(shared(block)));
      if (depth == made.depths.size()) {
        made.depths.push_back(summed.volume(block, legs));
        depths.counts.emplace_back();
      }
      ++depths.counts[depth][factor];
    }
  }
  return depths;
}

void find_bands(Join& made, std::size_t factor, const Pattern& pattern, const Depths& depths, const Legs& legs) {
  std::vector<std::vector<std::pair<Index, Index>>> pieces;  // The depths and the blocks of each.
  Projection kept(pattern, joined(made.batch, made.outer[factor]));
  Numbering numbering;
  for (Index block = 0; block < pattern.count; ++block) {
    const Index depth = depths.of_block[factor][block];
    if (depths.counts[depth][1 - factor] == 0) continue;
    const Index piece = numbering.add(kept(block));
    if (piece == pieces.size()) pieces.emplace_back();
    pieces[piece].emplace_back(depth, block);
  }

  const Projection outer(pattern, made.outer[factor]);
  const Projection batch(pattern, made.batch);
  std::vector<Band>& bands = made.bands[factor];
  Numbering kinds;
  Sections kind;
  for (std::vector<std::pair<Index, Index>>& piece : pieces) {
    std::ranges::sort(piece);
    kind.clear();
    for (const auto& entry : piece) kind.push_back(entry.first);
    const Index first = piece.front().second;
    const Index number = kinds.add(kind);
    if (number == bands.size()) {
      bands.push_back({.depths = {kind.begin(), kind.end()}, .batch = batch.volume(first, legs)});
    }
    Band& band = bands[number];
    band.size += band.pieces.emplace_back(outer.volume(first, legs));
    for (const auto& [depth, block] : piece) {
      band.blocks.push_back(block);
      made.factor_elements[factor] += static_cast<double>(band.pieces.back() * band.batch * made.depths[depth]);
    }
  }
}

void find_sectors(Join& made) {
  std::vector<std::vector<std::pair<Index, Index>>> partners(made.depths.size());  // Bands, and positions in them.
  for (Index band = 0; band < made.bands[1].size(); ++band) {
    const std::vector<Index>& depths = made.bands[1][band].depths;
    for (Index position = 0; position < depths.size(); ++position) {
      partners[depths[position]].emplace_back(band, position);
    }
  }
  std::vector<std::size_t> latest(made.bands[1].size());  // For each of those bands, 1 more than its last sector.
  for (Index band = 0; band < made.bands[0].size() && made.sectors.size() <= max_blocks; ++band) {
    const std::size_t earlier = made.sectors.size();
    const std::vector<Index>& depths = made.bands[0][band].depths;
    for (Index position = 0; position < depths.size(); ++position) {
      for (const auto& [partner, there] : partners[depths[position]]) {
        if (latest[partner] <= earlier) {
          made.sectors.push_back({{band, partner}});
          latest[partner] = made.sectors.size();
        }
        made.sectors[latest[partner] - 1].depths.push_back({position, there});
      }
    }
  }
}

}  // namespace

std::optional<Join> join(const PerFactor<const Pattern*>& factors, const Labels& summed, const Legs& legs) {
  const Labels& first = factors[0]->labels;
  const Labels& second = factors[1]->labels;
  Join made{without(among(first, second), summed), summed, {without(first, second), without(second, first)}};
  const Depths depths = number_depths(made, factors, legs);
  double products = 0;
  for (const auto& [down, across] : depths.counts) products += down * across;
  if (products > max_block_products) return std::nullopt;

  for (const std::size_t factor : {0, 1}) find_bands(made, factor, *factors[factor], depths, legs);
  find_sectors(made);
  std::size_t blocks = 0;
  double terms = 0;
  for (const Sector& sector : made.sectors) {
    const Band& rows = made.band(sector, 0);
    const Band& columns = made.band(sector, 1);
    const double elements = static_cast<double>(rows.size * rows.batch) * static_cast<double>(columns.size);
    blocks += rows.pieces.size() * columns.pieces.size();
    made.result_elements += elements;
    for (std::size_t index = 0; index < sector.depths.size(); ++index) {
      terms += elements * static_cast<double>(made.depth(sector, index));
    }
  }
  const bool fits = blocks <= max_blocks && terms <= shape_free::most_positions &&
                    made.result_elements <= static_cast<double>(compiler::max_temporary_bytes);
  return fits ? std::optional(std::move(made)) : std::nullopt;
}

Pattern result_of(const Join& join, const PerFactor<const Pattern*>& factors) {
  const Labels kept_first = joined(join.batch, join.outer[0]);
  Pattern result{joined(kept_first, join.outer[1])};
  Projection row_of(*factors[0], kept_first);
  Projection column_of(*factors[1], join.outer[1]);
  for (const Sector& sector : join.sectors) {
    const Band& rows = join.band(sector, 0);
    const Band& columns = join.band(sector, 1);
    for (std::size_t column = 0; column < columns.pieces.size(); ++column) {
      const Sections& last = column_of(columns.block(column, 0));
      for (std::size_t row = 0; row < rows.pieces.size(); ++row) {
        result.sections += row_of(rows.block(row, 0));
        result.add(last);
      }
    }
  }
  return result;
}

}  // namespace ricci::blocks
