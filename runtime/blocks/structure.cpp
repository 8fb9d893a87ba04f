#include "runtime/blocks/structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/hash.hpp"
#include "runtime/base/key.hpp"

namespace ricci {
namespace {

[[noreturn]] void refuse_size(std::string_view subject) {
  fail(ErrorKind::limit, "{} is past the limit of 2^56 elements", subject);
}

void check_count(std::size_t count) {
  if (count > max_blocks) fail(ErrorKind::limit, "a tensor cannot have {} blocks: the limit is {}", count, max_blocks);
}

void check_sections(const std::vector<Shape>& sections) {
  if (sections.size() > max_rank) {
    fail(ErrorKind::limit, "a tensor cannot have {} axes: the limit is {}", sections.size(), max_rank);
  }
  for (std::size_t axis = 0; axis < sections.size(); ++axis) {
    std::int64_t extent = 0;
    for (std::size_t section = 0; section < sections[axis].size(); ++section) {
      const std::int64_t own = sections[axis][section];
      if (own < 0) fail(ErrorKind::shape, "section {} of axis {} has the extent {}", section, axis, own);
      if (own > ir::max_elements - extent) refuse_size(fmt::format("axis {}", axis));
      extent += own;
    }
  }
}

blocks::Pattern checked_pattern(const std::vector<Shape>& sections, const std::vector<BlockStructure::Block>& listed) {
  check_count(listed.size());
  blocks::Pattern pattern{blocks::Labels(sections.size())};
  blocks::Numbering seen;
  blocks::Sections key;
  for (const BlockStructure::Block& block : listed) {
    const auto name = [&] { return fmt::format("block {}, which is [{}],", pattern.count, fmt::join(block, ",")); };
    if (block.size() != sections.size()) {
      fail(ErrorKind::shape, "{} has {}, but the tensor has {} axes", name(), counted(block.size(), "section number"),
           sections.size());
    }
    for (std::size_t axis = 0; axis < block.size(); ++axis) {
      if (block[axis] >= 0 && block[axis] < std::ssize(sections[axis])) continue;
      fail(ErrorKind::shape, "{} is out of range on axis {}, which has {}", name(), axis,
           counted(sections[axis].size(), "section"));
    }
    key.assign(block.begin(), block.end());
    if (const std::size_t first = seen.add(key); first != pattern.count) {
      fail(ErrorKind::shape, "{} repeats block {}", name(), first);
    }
    pattern.add(key);
  }
  return pattern;
}

std::shared_ptr<const BlockStructure::State> make_state(blocks::Legs sections, blocks::Pattern pattern) {
  check_sections(sections);
  check_count(pattern.count);
  std::iota(pattern.labels.begin(), pattern.labels.end(), blocks::Label{0});
  BlockStructure::State state{std::move(sections), std::move(pattern), {}, {0}};
  runtime::Key key;
  for (const Shape& leg : state.sections) {
    state.shape.push_back(std::reduce(leg.begin(), leg.end()));
    key.add_list(leg);
  }
  for (std::size_t block = 0; block < state.pattern.count; ++block) {
    std::int64_t size = 1;
    std::int64_t span = 1;  // Its strides count even if it is empty.
    for (std::size_t axis = 0; axis < state.sections.size(); ++axis) {
      const std::int64_t extent = state.sections[axis][state.pattern.block(block)[axis]];
      span = checked_product(span, std::max<std::int64_t>(extent, 1)).value_or(INT64_MAX);
      if (span > ir::max_elements - state.starts.back()) refuse_size(fmt::format("block {}", block));
      size *= extent;
    }
    state.starts.push_back(state.starts.back() + size);
  }
  state.digest =
      runtime::digest(key.add(state.sections.size()).add(state.pattern.count).add_list(state.pattern.sections).bytes());
  return std::make_shared<const BlockStructure::State>(std::move(state));
}

}  // namespace

BlockStructure::BlockStructure(std::vector<Shape> sections, const std::vector<Block>& blocks) {
  blocks::Pattern pattern = checked_pattern(sections, blocks);
  state_ = make_state(std::move(sections), std::move(pattern));
}

std::size_t BlockStructure::rank() const noexcept { return state_->sections.size(); }
const std::vector<Shape>& BlockStructure::sections() const noexcept { return state_->sections; }
const Shape& BlockStructure::shape() const noexcept { return state_->shape; }
std::size_t BlockStructure::block_count() const noexcept { return state_->pattern.count; }
std::int64_t BlockStructure::size() const noexcept { return state_->starts.back(); }

BlockStructure::Block BlockStructure::block(std::size_t index) const {
  if (index >= block_count()) {
    fail(ErrorKind::argument, "there is no block {}: the tensor has {}", index, counted(block_count(), "block"));
  }
  const blocks::SectionsView own = state_->pattern.block(index);
  return {own.begin(), own.end()};
}

Shape BlockStructure::block_shape(std::size_t index) const {
  Shape extents = block(index);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = sections()[axis][extents[axis]];
  return extents;
}

bool BlockStructure::operator==(const BlockStructure& other) const noexcept {
  return state_->digest == other.state_->digest;
}

BlockStructure united(const BlockStructure& first, const BlockStructure& second) {
  if (first == second) return first;
  if (first.rank() != second.rank()) {
    fail(ErrorKind::shape, "operand 0 has {} axes, but operand 1 has {}", first.rank(), second.rank());
  }
  for (std::size_t axis = 0; axis < first.rank(); ++axis) {
    runtime::check_same_sections(first.sections()[axis], fmt::format("axis {} of operand 0", axis),
                                 second.sections()[axis], fmt::format("axis {} of operand 1", axis));
  }
  blocks::Pattern both = first.state().pattern;
  both.sections += second.state().pattern.sections;
  both.count += second.block_count();
  both = project(both, both.labels);
  return both.count == first.block_count() ? first
                                           : runtime::make_structure(first.sections(), sorted(both, both.labels));
}

BlockStructure runtime::make_structure(blocks::Legs sections, blocks::Pattern pattern) {
  return BlockStructure(make_state(std::move(sections), std::move(pattern)));
}

void runtime::check_same_sections(const Shape& first, std::string_view first_subject, const Shape& second,
                                  std::string_view second_subject) {
  if (first.size() != second.size()) {
    fail(ErrorKind::shape, "{} has {}, but {} has {}", second_subject, counted(second.size(), "section"), first_subject,
         first.size());
  }
  const auto [own, other] = std::ranges::mismatch(first, second);
  if (own == first.end()) return;
  fail(ErrorKind::shape, "section {} has the extent {} on {}, but {} on {}", own - first.begin(), *other,
       second_subject, *own, first_subject);
}

}  // namespace ricci
