#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/blocks/pattern.hpp"
#include "ricci/block_structure.hpp"

namespace ricci {

struct BlockStructure::State {
  blocks::Legs sections{};
  blocks::Pattern pattern{};  ///< Its labels are its axes.
  Shape shape{};
  std::vector<std::int64_t> starts{};  ///< Of each block among the elements, and then their end.
  std::string digest{};
};

}  // namespace ricci

namespace ricci::runtime {

/// For blocks that are known to be distinct and in range. The pattern's labels do not count.
BlockStructure make_structure(blocks::Legs sections, blocks::Pattern pattern);

/// Throws unless two axes have the same sections. Each subject is such as "axis 1 of operand 0".
void check_same_sections(const Shape& first, std::string_view first_subject, const Shape& second,
                         std::string_view second_subject);

}  // namespace ricci::runtime
