#include "compiler/blocks/views.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace ricci::blocks {

std::int64_t Views::volume(std::size_t view) const {
  const std::span<const std::int64_t> own = extents_of(view);
  return std::accumulate(own.begin(), own.end(), std::int64_t{1}, std::multiplies());
}

std::int64_t Views::volume(std::size_t view, std::span<const std::size_t> positions) const {
  std::int64_t product = 1;
  for (const std::size_t position : positions) product *= extents_of(view)[position];
  return product;
}

double Views::elements() const {
  double total = 0;
  for (std::size_t view = 0; view < count(); ++view) total += static_cast<double>(volume(view));
  return total;
}

Index Views::add(std::int64_t offset, std::span<const std::int64_t> its_extents,
                 std::span<const std::int64_t> its_strides) {
  offsets.push_back(offset);
  extents.insert(extents.end(), its_extents.begin(), its_extents.end());
  strides.insert(strides.end(), its_strides.begin(), its_strides.end());
  return static_cast<Index>(count() - 1);
}

Labels memory_order(const Views& views) {
  Labels order = views.labels;
  if (views.count() == 0) return order;
  std::size_t largest = 0;
  for (std::size_t view = 1; view < views.count(); ++view) {
    if (views.volume(view) > views.volume(largest)) largest = view;
  }
  std::ranges::stable_sort(order, {}, [&](Label label) {
    const std::size_t axis = std::ranges::find(views.labels, label) - views.labels.begin();
    return std::pair(views.extents_of(largest)[axis] == 1, std::abs(views.strides_of(largest)[axis]));
  });
  return order;
}

Value diagonal_of(const Value& value) {
  Labels labels;
  for (const Label label : value.pattern.labels) {
    if (std::ranges::count(labels, label) == 0) labels.push_back(label);
  }
  if (labels == value.pattern.labels) return value;

  Value diagonal{{labels}, {value.views.buffer, labels}};
  const std::vector<std::size_t> images = positions_of(value.pattern.labels, labels);
  Projection firsts(value.pattern, labels);
  for (std::size_t block = 0; block < value.pattern.count; ++block) {
    const Sections& sections = firsts(block);
    const auto section_at = [&](std::size_t image) { return sections[image]; };
    if (!std::ranges::equal(images, value.pattern.block(block), {}, section_at)) continue;
    Shape extents(labels.size());
    Strides strides(labels.size());
    for (std::size_t axis = 0; axis < images.size(); ++axis) {
      extents[images[axis]] = value.views.extents_of(block)[axis];
      strides[images[axis]] += value.views.strides_of(block)[axis];
    }
    diagonal.pattern.add(sections);
    diagonal.views.add(value.views.offsets[block], extents, strides);
  }
  return diagonal;
}

Placer::Placer(const Labels& labels, std::size_t buffer, std::initializer_list<Labels> runs, const Legs& legs)
    : legs_(legs), value_{{labels}, {buffer, labels}}, extents_(labels.size()), strides_(labels.size()) {
  for (const Labels& run : runs) runs_.push_back(positions_of(run, value_.pattern.labels));
}

void Placer::add(SectionsView block, std::int64_t offset, std::initializer_list<std::int64_t> steps) {
  auto run = runs_.begin();
  for (std::int64_t stride : steps) {
    for (const std::size_t axis : *run++) {
      extents_[axis] = legs_[value_.pattern.labels[axis]][block[axis]];
      strides_[axis] = std::exchange(stride, stride * extents_[axis]);
    }
  }
  value_.pattern.add(block);
  value_.views.add(offset, extents_, strides_);
}

Value end_to_end(const Pattern& pattern, std::size_t buffer, const Labels& order, const Legs& legs, std::int64_t step) {
  Placer placer(pattern.labels, buffer, {order}, legs);
  std::int64_t offset = 0;
  for (std::size_t block = 0; block < pattern.count; ++block) {
    placer.add(pattern.block(block), offset, {step});
    offset += step * placer.views().volume(block);
  }
  return std::move(placer).take();
}

Value within_dense(const Pattern& pattern, std::size_t buffer, const Strides& strides, const Legs& legs) {
  std::vector<Shape> starts;
  for (const Label label : pattern.labels) {
    std::exclusive_scan(legs[label].begin(), legs[label].end(), starts.emplace_back(legs[label].size()).begin(),
                        std::int64_t{0});
  }
  Value value{pattern, {buffer, pattern.labels}};
  Shape extents(strides.size());
  for (std::size_t block = 0; block < pattern.count; ++block) {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const char32_t section = pattern.block(block)[axis];
      extents[axis] = legs[pattern.labels[axis]][section];
      offset += starts[axis][section] * strides[axis];
    }
    value.views.add(offset, extents, strides);
  }
  return value;
}

Fuser::Fuser(const Views& blocks, std::span<const Run> runs)
    : blocks_(blocks), runs_(runs.size()), fused_{blocks.buffer} {
  Labels leaders;
  Labels others = blocks.labels;
  for (const auto& [labels, fused] : runs) {
    fused_.labels.push_back(fused);
    leaders.push_back(labels.empty() ? fused : labels.front());
    others = without(others, labels);
  }
  fused_.labels = joined(fused_.labels, others);
  sources_ = positions_of(joined(leaders, others), blocks.labels);
}

Index Fuser::add(Index first, std::span<const std::int64_t> lengths) {
  fused_.offsets.push_back(blocks_.offsets[first]);
  for (std::size_t axis = 0; axis < sources_.size(); ++axis) {
    const std::size_t source = sources_[axis];
    fused_.extents.push_back(axis < runs_ ? lengths[axis] : blocks_.extents_of(first)[source]);
    fused_.strides.push_back(source < blocks_.labels.size() ? blocks_.strides_of(first)[source] : 0);
  }
  return static_cast<Index>(fused_.count() - 1);
}

}  // namespace ricci::blocks
