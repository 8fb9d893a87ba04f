// Where the blocks of a block-sparse tensor lie.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "compiler/blocks/pattern.hpp"

namespace ricci::blocks {

/// Dense, strided tensors with the same labels, in one buffer. Offsets and strides are in elements.
struct Views {
  std::size_t buffer = 0;
  Labels labels{};
  std::vector<std::int64_t> offsets{};
  std::vector<std::int64_t> extents{};  ///< Those of each view in turn, as are the strides.
  std::vector<std::int64_t> strides{};

  std::size_t count() const { return offsets.size(); }
  std::span<const std::int64_t> extents_of(std::size_t view) const { return part(extents, view); }
  std::span<const std::int64_t> strides_of(std::size_t view) const { return part(strides, view); }

  std::int64_t volume(std::size_t view) const;
  std::int64_t volume(std::size_t view, std::span<const std::size_t> positions) const;
  double elements() const;

  /// Returns the number of the new view.
  Index add(std::int64_t offset, std::span<const std::int64_t> its_extents, std::span<const std::int64_t> its_strides);

 private:
  std::span<const std::int64_t> part(const std::vector<std::int64_t>& all, std::size_t view) const {
    return std::span(all).subspan(view * labels.size(), labels.size());
  }
};

/// The labels from the fastest to the slowest, as the largest view has them. Those of extent 1 there come last.
Labels memory_order(const Views& views);

/// A block-sparse tensor in memory, with a view for each block.
struct Value {
  Pattern pattern{};
  Views views{};
};

/// The value with each repeated label once, and so with only the blocks on those diagonals.
Value diagonal_of(const Value& value);

/// Lays blocks out. Their labels come in *runs*, each of which is dense, with its first label the fastest.
class Placer {
 public:
  Placer(const Labels& labels, std::size_t buffer, std::initializer_list<Labels> runs, const Legs& legs);

  /// Adds a block, given the stride of each run.
  void add(SectionsView block, std::int64_t offset, std::initializer_list<std::int64_t> steps);

  const Views& views() const { return value_.views; }
  Value take() && { return std::move(value_); }

 private:
  const Legs& legs_;
  std::vector<std::vector<std::size_t>> runs_;
  Value value_;
  Shape extents_;
  Strides strides_;
};

/// The blocks one after another, with `order` from their fastest label to their slowest.
Value end_to_end(const Pattern& pattern, std::size_t buffer, const Labels& order, const Legs& legs,
                 std::int64_t step = 1);

/// The blocks as they lie in a dense tensor.
Value within_dense(const Pattern& pattern, std::size_t buffer, const Strides& strides, const Legs& legs);

/// Makes views that span several neighbouring blocks. Each has one axis in the place of a run of the blocks' labels.
class Fuser {
 public:
  struct Run {
    Labels labels;  ///< The first is the fastest.
    Label fused;
  };

  Fuser(const Views& blocks, std::span<const Run> runs);

  /// Adds the view that starts with a block, and has these extents on the runs.
  Index add(Index first, std::span<const std::int64_t> lengths);

  Views take() && { return std::move(fused_); }

 private:
  const Views& blocks_;
  std::vector<std::size_t> sources_;  ///< For each axis, the position in `blocks_` that gives its stride, if any does.
  std::size_t runs_;
  Views fused_;
};

}  // namespace ricci::blocks
