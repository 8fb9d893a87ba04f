// Lays out the factors and the result of one product of block-sparse tensors, and lists its tasks.
#pragma once

#include "compiler/blocks/stage.hpp"
#include "compiler/blocks/tree.hpp"

namespace ricci::blocks {

class Product {
 public:
  /// Each order has a tensor's labels from the fastest, as it has them in memory or would best have them.
  Product(const Node& node, const Way& way, const std::array<Labels, 3>& orders, const Legs& legs);

  bool merges() const { return way_.merges[0] || way_.merges[1]; }

  /// Where the blocks of a merged factor must lie: in a matrix for each band. It leaves out those that nothing meets.
  Value packed(std::size_t factor, std::size_t buffer) const;

  /// Where those of the result must lie if either is merged: in a matrix for each sector.
  Value sectors(std::size_t buffer) const;

  /// A factor that is not merged has all the blocks of its node. If neither is, the result may have any.
  Stage stage(const PerFactor<Value>& factors, const Value& stored) const;

 private:
  /// The labels of a factor, or of the result, that merging makes one axis. Those axes get labels past the last.
  std::vector<Fuser::Run> runs_of(std::size_t tensor) const;

  const Node& node_;
  const Join& join_;
  Way way_;
  const Legs& legs_;
  PerFactor<Labels> outer_;  ///< From the fastest, as are the next.
  Labels summed_;
  PerFactor<bool> runs_along_sum_{};
  std::size_t fast_side_ = 1;  ///< The factor whose labels are the fastest of a sector.
};

}  // namespace ricci::blocks
