#include "codegen/cuda/families/chain/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/chain/accesses.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda::chain {
namespace {

/// About how many instructions of a link's loop are worth having side by side.
constexpr double most_unrolled_instructions = 300;

/// The rounds of a store whose loads wait for memory together.
constexpr std::int64_t most_rounds_together = 4;

/// "8x4", without the sides of 1.
std::string sides(const Axes& axes, const PerAxis& sizes) {
  std::vector<std::int64_t> shown;
  for (const Along& digit : walk_over(axes, sizes)) shown.push_back(digit.size);
  return shown.empty() ? "1" : fmt::format("{}", fmt::join(shown, "x"));
}

/// The most turns, within the limit, that leave no remainder.
std::int64_t unrolling_of(const Link& link, const LinkAccesses& accesses) {
  double each = static_cast<double>(size_of(accesses.terms)) * (link.operations.plain + link.operations.f64);
  for (const View& view : accesses.factors) each += static_cast<double>(size_of(view.accesses));
  auto turns = static_cast<std::int64_t>(std::max(most_unrolled_instructions / std::max(each, 1.0), 1.0));
  while (size_of(accesses.depth) % turns != 0) --turns;
  return turns;
}

class Emitter {
 public:
  Emitter(const Chain& chain, const Schedule& schedule)
      : chain_(chain),
        nest_(*chain.nest),
        schedule_(schedule),
        placement_(place_shared_tiles(chain, schedule)),
        source_(nest_, "chain") {}

  codegen::Routine emit(const Target& target) && {
    for (std::size_t shared_tile = 0; shared_tile < chain_.shared_tiles.size(); ++shared_tile) {
      describe_shared_tile(shared_tile);
    }
    std::vector<std::string> links;
    std::vector<std::string> tile_sides;
    for (std::size_t link = 0; link < chain_.links.size(); ++link) {
      links.push_back(describe_link(link));
      tile_sides.push_back(sides(schedule_.tilings[link].order, schedule_.tilings[link].tile));
    }
    describe_store();

    const PerAxis& block_tile = schedule_.block_tile;
    const Walk tiles = tiles_of(chain_, block_tile);
    const Walk steps = steps_of(chain_, block_tile);
    const Axes ragged = overhung(chain_.tiled, nest_.extents, block_tile);
    source_.problem()
        .number("threads", schedule_.threads)
        .walk("Tiles", tiles)
        .clamp("inside", ragged, nest_.kernel().axes, block_tile)
        .flag("skips_overlap", !ragged.empty() && !stores_plainly(chain_))
        .walk("Steps", steps)
        .list("Links", links);

    const std::int64_t resident = resident_blocks(schedule_, placement_, target);
    const std::string text =
        fmt::format("{} links, block tile {}{}, register tiles {}", links.size(), fmt::join(block_tile, "x"),
                    steps.empty() ? "" : fmt::format(" in {} steps", size_of(steps)), fmt::join(tile_sides, ", "));
    return source_.routine("chain", text,
                           {.blocks = size_of(tiles),
                            .threads = static_cast<int>(schedule_.threads),
                            .shared_bytes = static_cast<int>(placement_.bytes),
                            .blocks_per_multiprocessor = static_cast<int>(resident)},
                           resident);
  }

 private:
  static std::string shared_tile_name(std::size_t shared_tile) { return fmt::format("SharedTile{}", shared_tile); }

  Description& describe_input(std::size_t number) {
    constexpr std::array paces = {"start", "tile", "step"};
    const SharedTile& shared_tile = chain_.shared_tiles[number];
    const Copy copy = input_copy(chain_, schedule_, placement_, number);
    return source_.operand(shared_tile_name(number), *shared_tile.input, {copy.vector.width})
        .walk("Accesses", copy.accesses)
        .field("static constexpr Move",
               fmt::format("pace = Move::{}",
                           paces.at(static_cast<std::size_t>(pace_of(chain_, schedule_.block_tile, shared_tile)))));
  }

  void describe_shared_tile(std::size_t number) {
    const SharedTile& shared_tile = chain_.shared_tiles[number];
    Description& description =
        shared_tile.input != nullptr
            ? describe_input(number)
            : source_.helper(shared_tile_name(number)).type("Element", type_source(shared_tile.value.type));
    description.number("start", placement_.starts[number]).offset("shared", placement_.strides[number]);
  }

  std::string describe_view(const std::string& link, const View& view) {
    return source_.helper(link + shared_tile_name(view.shared_tile))
        .type("SharedTile", shared_tile_name(view.shared_tile))
        .walk("Accesses", view.accesses)
        .number("width", view.width)
        .offset("item", view.items)
        .name();
  }

  std::string describe_link(std::size_t number) {
    const Link& link = chain_.links[number];
    const Tiling& tiling = schedule_.tilings[number];
    const LinkAccesses accesses = link_accesses(chain_, schedule_, placement_, number);
    const std::string name = fmt::format("Link{}", number);
    std::vector<ir::Scalar> values;
    std::vector<std::string> factors;
    std::vector<std::string> inputs;
    for (const View& view : accesses.factors) {
      values.push_back(chain_.shared_tiles[view.shared_tile].value);
      factors.push_back(describe_view(name, view));
      if (chain_.shared_tiles[view.shared_tile].input != nullptr) inputs.push_back(shared_tile_name(view.shared_tile));
    }
    const std::string result = describe_view(name, accesses.result);
    return source_.step(name, link.term, link.reduction, values)
        .list("Inputs", inputs)
        .list("Factors", factors)
        .type("Result", result)
        .walk("Corners", accesses.corners)
        .bounds("in_block_tile", overhung(tiling.order, schedule_.block_tile, tiling.tile), schedule_.block_tile)
        .walk("K", accesses.depth)
        .number("unrolling", unrolling_of(link, accesses))
        .walk("Terms", accesses.terms)
        .name();
  }

  void describe_store() {
    const std::size_t shared_tile = chain_.links.back().result;
    const Copy copy = output_copy(chain_, schedule_, placement_);
    const std::int64_t rounds = divide_up(size_of(copy.accesses), schedule_.threads);
    const std::int64_t copies = most_copies(nest_.epilogue);
    source_.part("Sums")
        .type("SharedTile", shared_tile_name(shared_tile))
        .type("Element", "SharedTile::Element")
        .walk("Accesses", copy.accesses)
        .number("width", copy.shared.width)
        .number("alignment", copy.shared.width * chain_.shared_tiles[shared_tile].element_bytes())
        .number("step", copy.shared.step.value)
        .number("together",
                std::clamp<std::int64_t>(copies / copy.vector.width, 1, std::min(rounds, most_rounds_together)));
    source_.epilogue(copy.vector);
  }

  const Chain& chain_;
  const Nest& nest_;
  const Schedule& schedule_;
  Placement placement_;
  Source source_;
};

}  // namespace

codegen::Routine emit(const Chain& chain, const Schedule& schedule, const Target& target) {
  return Emitter(chain, schedule).emit(target);
}

}  // namespace ricci::cuda::chain
