#include "compiler/blocks/pattern.hpp"

#include <algorithm>
#include <numeric>

namespace ricci::blocks {

Pattern sorted(const Pattern& pattern, const Labels& labels) {
  Pattern permuted{labels};
  Projection permute(pattern, labels);
  for (std::size_t block = 0; block < pattern.count; ++block) permuted.add(permute(block));

  std::vector<Index> order(pattern.count);
  std::iota(order.begin(), order.end(), Index{0});
  std::ranges::sort(order, {}, [&](Index block) { return permuted.block(block); });
  Pattern in_order{labels};
  for (const Index block : order) in_order.add(permuted.block(block));
  return in_order;
}

Labels among(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](Label label) { return std::ranges::count(others, label) == 0; });
  return labels;
}

Labels without(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](Label label) { return std::ranges::count(others, label) > 0; });
  return labels;
}

Labels joined(Labels first, const Labels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::size_t> positions_of(const Labels& labels, const Labels& all) {
  std::vector<std::size_t> positions(labels.size());
  std::ranges::transform(labels, positions.begin(),
                         [&](Label label) { return std::ranges::find(all, label) - all.begin(); });
  return positions;
}

const Sections& Projection::operator()(std::size_t block) {
  const SectionsView all = pattern_.block(block);
  std::ranges::transform(positions_, picked_.begin(), [&](std::size_t position) { return all[position]; });
  return picked_;
}

std::int64_t Projection::volume(std::size_t block, const Legs& legs) const {
  const SectionsView all = pattern_.block(block);
  std::int64_t product = 1;
  for (const std::size_t position : positions_) product *= legs[pattern_.labels[position]][all[position]];
  return product;
}

Numbering::Numbering(const Pattern& pattern) {
  numbers_.reserve(pattern.count);
  for (std::size_t block = 0; block < pattern.count; ++block) numbers_.emplace(pattern.block(block), block);
}

std::optional<Index> Numbering::find(const Sections& key) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

Pattern project(const Pattern& pattern, const Labels& kept) {
  Pattern projected{kept};
  Projection pick(pattern, kept);
  Numbering seen;
  for (std::size_t block = 0; block < pattern.count; ++block) {
    const Sections& key = pick(block);
    if (seen.add(key) == projected.count) projected.add(key);
  }
  return projected;
}

double count_elements(const Pattern& pattern, const Legs& legs) {
  const Projection whole(pattern, pattern.labels);
  double count = 0;
  for (std::size_t block = 0; block < pattern.count; ++block) count += static_cast<double>(whole.volume(block, legs));
  return count;
}

}  // namespace ricci::blocks
