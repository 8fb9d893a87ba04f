// Seeded block-sparse einsums, judged by a loop over the dense tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/blocks/cost.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {

struct BlockCase {
  enum class Storage : std::uint8_t { flat, strided, apart, dense };

  struct Term {
    LabelLists::Term labels{};
    std::vector<BlockStructure::Block> blocks{};
    Storage storage = Storage::flat;
  };

  DType type = DType::f64;
  std::vector<Shape> legs{};
  std::vector<Term> operands{};
  Term output{};
  bool is_output_given = false;
  std::optional<blocks::Way> way{};  ///< That each product is to take, in place of the cost model's.
  std::uint64_t seed = 0;
};

/// Its dense einsum has at most about so many terms.
BlockCase random_block_case(std::uint64_t seed, double terms);

std::string to_string(const BlockCase& problem);

/// Empty if the result has the right blocks and values.
std::string find_block_fault(const BlockCase& given, Device device);

}  // namespace ricci::test
