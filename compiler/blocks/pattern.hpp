// Which blocks a block-sparse tensor has, apart from where they lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/order/network.hpp"
#include "ricci/spec.hpp"

namespace ricci::blocks {

using order::Label;
using order::Labels;

/// The number of a block, or of anything that there are no more of than products of blocks.
using Index = std::uint32_t;

/// For each label, the extents of its sections.
using Legs = std::vector<Shape>;

/// Numbers of sections. They are a string so that they have a hash and an order.
using Sections = std::u32string;
using SectionsView = std::u32string_view;

struct Pattern {
  Labels labels{};
  std::size_t count = 0;
  Sections sections{};  ///< Those of each block in turn.

  SectionsView block(std::size_t index) const {
    return SectionsView(sections).substr(index * labels.size(), labels.size());
  }

  void add(SectionsView block) {
    sections += block;
    ++count;
  }
};

/// The same blocks in rising order, with their axes in the order of these labels.
Pattern sorted(const Pattern& pattern, const Labels& labels);

/// Those of the labels that are also among the others, or that are not, in their own order.
Labels among(Labels labels, const Labels& others);
Labels without(Labels labels, const Labels& others);

Labels joined(Labels first, const Labels& second);

/// The position of each of the labels among `all`.
std::vector<std::size_t> positions_of(const Labels& labels, const Labels& all);

/// Picks some of the axes of a pattern's blocks.
class Projection {
 public:
  Projection(const Pattern& pattern, const Labels& labels)
      : pattern_(pattern), positions_(positions_of(labels, pattern.labels)), picked_(labels.size(), 0) {}

  /// The result holds until the next call.
  const Sections& operator()(std::size_t block);

  /// The product of the block's extents on those axes.
  std::int64_t volume(std::size_t block, const Legs& legs) const;

 private:
  const Pattern& pattern_;
  std::vector<std::size_t> positions_;
  Sections picked_;
};

/// Numbers lists of sections in the order in which they are first seen.
class Numbering {
 public:
  Numbering() = default;

  /// Starts with the blocks of a pattern.
  explicit Numbering(const Pattern& pattern);

  Index add(const Sections& key) { return numbers_.try_emplace(key, numbers_.size()).first->second; }
  std::optional<Index> find(const Sections& key) const;
  std::size_t size() const { return numbers_.size(); }

 private:
  std::unordered_map<Sections, Index> numbers_;
};

/// The blocks that are left when all other labels are summed.
Pattern project(const Pattern& pattern, const Labels& kept);

/// The elements in all the blocks.
double count_elements(const Pattern& pattern, const Legs& legs);

}  // namespace ricci::blocks
