#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "ricci/spec.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// The most blocks that a tensor may have, the result of each step of an einsum included.
inline constexpr std::size_t max_blocks = std::size_t{1} << 22;

/// The most products of one block by another in a step of an einsum.
inline constexpr std::size_t max_block_products = std::size_t{1} << 25;

/// How the axes of a block-sparse tensor are cut into sections, and which blocks are present. It never changes, and its
/// copies share their contents.
class BlockStructure {
 public:
  /// A section number for each axis.
  using Block = std::vector<std::int64_t>;

  /// `sections` has the extents of the sections of each axis. The blocks may come in any order. Throws, naming the
  /// block and the axis, for one that is repeated or out of range.
  BlockStructure(std::vector<Shape> sections, const std::vector<Block>& blocks);

  std::size_t rank() const noexcept;
  const std::vector<Shape>& sections() const noexcept;

  /// That of the dense tensor.
  const Shape& shape() const noexcept;

  std::size_t block_count() const noexcept;
  Block block(std::size_t index) const;
  Shape block_shape(std::size_t index) const;

  /// The elements in all the blocks.
  std::int64_t size() const noexcept;

  /// Whether the sections and the lists of blocks are the same.
  bool operator==(const BlockStructure& other) const noexcept;

  struct State;
  explicit BlockStructure(std::shared_ptr<const State> state) noexcept : state_(std::move(state)) {}
  const State& state() const noexcept { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// The blocks that either has: the first's own list if it has them all, and otherwise in rising order. Throws if their
/// sections differ.
BlockStructure united(const BlockStructure& first, const BlockStructure& second);

}  // namespace ricci
#pragma GCC visibility pop
