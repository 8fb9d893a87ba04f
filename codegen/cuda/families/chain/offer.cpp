#include <cmath>

#include "codegen/cuda/families/chain/emit.hpp"
#include "codegen/cuda/families/chain/search.hpp"
#include "codegen/cuda/families/family.hpp"
#include "compiler/support/parallel.hpp"

namespace ricci::cuda {
namespace {

Offer offer_chain(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::variant<chain::Chain, std::string> found = chain::as_chain(nest);
  const auto* chain = std::get_if<chain::Chain>(&found);
  if (chain == nullptr) return {.refusal = std::get<std::string>(found)};
  const std::vector<chain::Candidate> block_tiles = choose_block_tiles(*chain, settings.target);

  // Which size of block is best shows only once the banks are simulated.
  Offer offer{std::vector<codegen::Implementation>(block_tiles.size()),
              "what its sums hand on does not fit in shared memory"};
  parallel_for(offer.implementations.size(), [&](std::size_t i) {
    const chain::Candidate arranged = arrange(*chain, block_tiles[i].schedule, settings.target);
    offer.implementations[i] = {.routines = {emit(*chain, arranged.schedule, settings.target)},
                                .predicted_seconds = arranged.seconds};
  });
  return offer;
}

double quote_chain(const Nest& nest, const Target& target) {
  const std::variant<chain::Chain, std::string> found = chain::as_chain(nest);
  const auto* chain = std::get_if<chain::Chain>(&found);
  if (chain == nullptr) return INFINITY;
  const std::vector<chain::Candidate> block_tiles = choose_block_tiles(*chain, target);
  return block_tiles.empty() ? INFINITY : block_tiles.front().seconds;
}

}  // namespace

const Scheduler chain_scheduler = {.offer = offer_chain, .pattern = compiler::Pattern::chain, .quote = quote_chain};

}  // namespace ricci::cuda
