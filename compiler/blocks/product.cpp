#include "compiler/blocks/product.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ricci::blocks {
namespace {

bool starts_among(const Labels& order, const Labels& labels) {
  return !order.empty() && std::ranges::count(labels, order.front()) > 0;
}

/// Some depths of a sector that make one term.
struct Stretch {
  PerFactor<Index> first{};
  std::int64_t size = 0;
};

/// If both factors are merged, depths that are neighbours in both make one.
std::vector<Stretch> stretches_of(const Join& join, const Sector& sector, bool joins_neighbours) {
  std::vector<Stretch> stretches;
  for (std::size_t index = 0; index < sector.depths.size(); ++index) {
    const auto [first, second] = sector.depths[index];
    if (!joins_neighbours || index == 0 || sector.depths[index - 1] != PerFactor<Index>{first - 1, second - 1}) {
      stretches.push_back({{first, second}});
    }
    stretches.back().size += join.depth(sector, index);
  }
  return stretches;
}

/// The views that the terms take of one factor, sector by sector.
class FactorViews {
 public:
  /// There are no runs unless the factor is merged.
  FactorViews(const Join& join, std::size_t factor, const Views& blocks, const std::vector<Fuser::Run>& runs)
      : join_(join), factor_(factor), blocks_(blocks) {
    if (runs.empty()) return;
    fuser_.emplace(blocks, runs);
    Index start = 0;
    for (const Band& band : join.bands[factor]) {
      band_starts_.push_back(std::exchange(start, start + static_cast<Index>(band.blocks.size())));
    }
  }

  void start(const Sector& sector, const std::vector<Stretch>& stretches) {
    band_ = &join_.band(sector, factor_);
    positions_.clear();
    for (const auto& [first, size] : stretches) {
      positions_.push_back(
          fuser_ ? fuser_->add(band_starts_[sector.bands[factor_]] + first[factor_], std::array{band_->size, size})
                 : first[factor_]);
    }
  }

  std::size_t pieces() const { return fuser_ ? 1 : band_->pieces.size(); }

  Index view(std::size_t piece, std::size_t stretch) const {
    return fuser_ ? positions_[stretch] : band_->block(piece, positions_[stretch]);
  }

  Views take() && { return fuser_ ? std::move(*fuser_).take() : blocks_; }

 private:
  const Join& join_;
  std::size_t factor_;
  const Views& blocks_;
  std::optional<Fuser> fuser_;
  std::vector<Index> band_starts_;
  const Band* band_ = nullptr;
  std::vector<Index> positions_;  ///< For each stretch, its view or else its position in the band.
};

/// For each block of a pattern, the one of the target that has its sections.
std::vector<std::optional<Index>> places_in(const Pattern& target, const Pattern& pattern) {
  std::vector<std::optional<Index>> places(pattern.count);
  if (target.labels == pattern.labels && target.count == pattern.count && target.sections == pattern.sections) {
    std::iota(places.begin(), places.end(), Index{0});
    return places;
  }
  const Numbering numbering(target);
  Projection permute(pattern, target.labels);
  for (std::size_t block = 0; block < pattern.count; ++block) places[block] = numbering.find(permute(block));
  return places;
}

/// Adds a task with no terms for each block of the result that has none yet.
void clear_the_rest(Stage& stage) {
  std::vector<bool> is_stored(stage.tensors[result].count());
  for (const Task& task : stage.tasks) is_stored[task.view] = true;
  for (Index view = 0; view < is_stored.size(); ++view) {
    if (!is_stored[view]) stage.end_task(view);
  }
}

}  // namespace

Product::Product(const Node& node, const Way& way, const std::array<Labels, 3>& orders, const Legs& legs)
    : node_(node), join_(node.join.value()), way_(way), legs_(legs) {
  for (const std::size_t factor : {0, 1}) {
    runs_along_sum_[factor] = starts_among(orders[factor], join_.summed);
    outer_[factor] = among(orders[runs_along_sum_[factor] ? result : factor], join_.outer[factor]);
  }
  summed_ = among(orders[join_.factor_elements[1] > join_.factor_elements[0] ? 1 : 0], join_.summed);
  if (starts_among(orders[result], join_.outer[0])) fast_side_ = 0;
  if (is_thin(way.kernel)) {
    fast_side_ = 1 - way.left;
    runs_along_sum_[fast_side_] = false;
  }
}

Value Product::packed(std::size_t factor, std::size_t buffer) const {
  const Pattern& pattern = node_.children[factor]->pattern;
  Placer placer(pattern.labels, buffer, {outer_[factor], summed_, join_.batch}, legs_);
  std::int64_t start = 0;
  for (const Band& band : join_.bands[factor]) {
    std::int64_t depth = 0;
    for (const Index each : band.depths) depth += join_.depths[each];
    // A factor of a few columns would be read in scraps.
    const bool along_sum = runs_along_sum_[factor] && depth >= std::min<std::int64_t>(band.size, 16);
    const std::int64_t piece_step = along_sum ? depth : 1;
    const std::int64_t depth_step = along_sum ? 1 : band.size;
    std::int64_t piece_start = start;
    for (std::size_t piece = 0; piece < band.pieces.size(); ++piece) {
      std::int64_t offset = std::exchange(piece_start, piece_start + band.pieces[piece] * piece_step);
      for (std::size_t position = 0; position < band.depths.size(); ++position) {
        placer.add(pattern.block(band.block(piece, position)), offset, {piece_step, depth_step, band.size * depth});
        offset += join_.depths[band.depths[position]] * depth_step;
      }
    }
    start += band.size * depth * band.batch;
  }
  return std::move(placer).take();
}

Value Product::sectors(std::size_t buffer) const {
  Placer placer(node_.pattern.labels, buffer, {outer_[0], outer_[1], join_.batch}, legs_);
  std::int64_t start = 0;
  for (const Sector& sector : join_.sectors) {
    const Band& rows = join_.band(sector, 0);
    const Band& columns = join_.band(sector, 1);
    const std::int64_t row_step = fast_side_ == 0 ? 1 : columns.size;
    const std::int64_t column_step = fast_side_ == 0 ? rows.size : 1;
    std::int64_t column_start = start;
    for (const std::int64_t width : columns.pieces) {
      std::int64_t offset = std::exchange(column_start, column_start + width * column_step);
      for (const std::int64_t height : rows.pieces) {
        placer.add(node_.pattern.block(placer.views().count()), offset,
                   {row_step, column_step, rows.size * columns.size});
        offset += height * row_step;
      }
    }
    start += rows.size * columns.size * rows.batch;
  }
  return std::move(placer).take();
}

std::vector<Fuser::Run> Product::runs_of(std::size_t tensor) const {
  std::vector<Fuser::Run> runs;
  for (const std::size_t factor : {0, 1}) {
    if (way_.merges[factor] && tensor != 1 - factor) runs.push_back({outer_[factor], legs_.size() + factor});
  }
  if (way_.merges[0] && way_.merges[1] && tensor != result) runs.push_back({summed_, legs_.size() + 2});
  return runs;
}

Stage Product::stage(const PerFactor<Value>& factors, const Value& stored) const {
  const bool merges_both = way_.merges[0] && way_.merges[1];
  PerFactor<FactorViews> views = {FactorViews(join_, 0, factors[0].views, runs_of(0)),
                                  FactorViews(join_, 1, factors[1].views, runs_of(1))};
  Fuser results(stored.views, runs_of(result));
  const std::vector<std::optional<Index>> places = places_in(stored.pattern, node_.pattern);

  Stage made{way_.kernel};
  const std::size_t first = way_.left;
  const std::size_t second = 1 - first;
  std::size_t sector_start = 0;
  for (const Sector& sector : join_.sectors) {
    const std::vector<Stretch> stretches = stretches_of(join_, sector, merges_both);
    for (FactorViews& each : views) each.start(sector, stretches);
    const Band& rows = join_.band(sector, 0);
    const Band& columns = join_.band(sector, 1);
    const std::array lengths = {way_.merges[0] ? rows.size : columns.size, columns.size};
    for (std::size_t task = 0; task < views[0].pieces() * views[1].pieces(); ++task) {
      PerFactor<std::size_t> piece{};
      piece[first] = task % views[first].pieces();
      piece[second] = task / views[first].pieces();
      const std::optional<Index> place = places[sector_start + piece[1] * rows.pieces.size() + piece[0]];
      if (!place) continue;
      for (std::size_t stretch = 0; stretch < stretches.size(); ++stretch) {
        made.terms.push_back({views[first].view(piece[first], stretch), views[second].view(piece[second], stretch)});
      }
      made.end_task(merges() ? results.add(*place, lengths) : *place);
    }
    sector_start += rows.pieces.size() * columns.pieces.size();
  }
  made.tensors = {std::move(views[first]).take(), std::move(views[second]).take(),
                  merges() ? std::move(results).take() : stored.views};
  clear_the_rest(made);
  return made;
}

}  // namespace ricci::blocks
