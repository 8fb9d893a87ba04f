#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codegen/cuda/nest/nest.hpp"

namespace ricci::cuda::chain {

/// The part of a value that lies in a block tile, held in shared memory.
struct SharedTile {
  ir::Scalar value{};
  Axes axes{};                     ///< For an input or the last result, in the tensor's memory order.
  const Operand* input = nullptr;  ///< Set if it is copied from global memory. Such a shared tile has one reader.
  std::size_t writer = 0;          ///< The link that works it out, if it is no input.
  std::size_t last_reader = 0;

  std::int64_t element_bytes() const { return static_cast<std::int64_t>(ricci::size_of(value.type)); }
};

/// Works out one shared tile from others: a reduction of the kernel, or a part of a term that many terms share.
struct Link {
  ir::Scalar term{};
  std::optional<std::size_t> reduction{};
  Axes summed{};
  std::vector<std::size_t> factors{};  ///< The shared tiles that the term reads.
  std::size_t result = 0;
  Operations operations{};  ///< For each term.
};

/// A nest as links, each after those that it reads. The last gives the nest's one sum.
struct Chain {
  const Nest* nest = nullptr;
  std::vector<SharedTile> shared_tiles{};
  std::vector<Link> links{};

  // A block tile holds the whole of every other axis, since an earlier link sums it.
  Axes tiled{};    ///< Axes of the output, which blocks share out. Those that the largest input lacks come first.
  Axes stepped{};  ///< Axes of the last sum, along which a block moves its block tile.
};

/// The nest's chain, or why it has none.
std::variant<Chain, std::string> as_chain(const Nest& nest);

}  // namespace ricci::cuda::chain
