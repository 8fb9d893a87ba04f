#include "codegen/cuda/families/relay/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "codegen/cuda/emit/source.hpp"
#include "codegen/cuda/families/relay/estimate.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/nest/scalar_source.hpp"
#include "compiler/support/names.hpp"

namespace ricci::cuda::relay {
namespace {

constexpr std::int64_t producer_threads = 128;

using Names = std::vector<std::string>;

class Emitter {
 public:
  Emitter(const Relay& relay, const Schedule& schedule)
      : relay_(relay),
        nest_(relay.nest),
        schedule_(schedule),
        tiling_(relay, schedule),
        is_mma_(schedule.engine == Engine::mma),
        source_(nest_, "relay", is_mma_ ? "relay_mma" : "relay") {}

  codegen::Routine run() && {
    const Names held = describe_tiles("Held", tiling_.held);
    streamed_ = describe_tiles("Streamed", tiling_.streamed);
    const Names scores = describe_scores(held);
    Names sweeps;
    for (const Sweep& sweep : relay_.sweeps) sweeps.push_back(describe_sweep(sweep, sweeps.size()));
    if (!relay_.masks.empty()) {
      const ir::TileTests tests = step_tests(relay_, schedule_);
      source_.values("Masks", make_body(nest_.kernel(), {tests.any, tests.all}));
    }
    source_.results("Epilogue", relay_.epilogue, nest_.outputs, nest_.parallel,
                    vector_along(relay_.n, nest_.extents, result_run));
    source_.problem()
        .type("Totals", "::" + source_.totals(relay_.epilogue.reductions))
        .list("Held", held)
        .list("Streamed", streamed_)
        .list("Scores", scores)
        .list("Weightings", weightings_)
        .list("Sweeps", sweeps);
    describe_schedule();
    return source_.routine("relay", schedule_text(),
                           {.blocks = tiling_.items,
                            .threads = static_cast<int>(threads()),
                            .shared_bytes = static_cast<int>(tiling_.shared_bytes),
                            .blocks_per_multiprocessor = is_mma_ ? 0 : 1},
                           schedule_.resident);
  }

 private:
  std::int64_t threads() const { return schedule_.warps * warp_size + (is_mma_ ? 0 : producer_threads); }

  Description& describe_lines(std::string name, const SharedTile& tile) {
    const Operand& operand = tile.factor.operand.value();
    return source_.operand(std::move(name), operand, {access_width(operand, nest_.extents, tile.places.front(), 8)})
        .walk("Lines", walk_over(tile.lines, nest_.extents))
        .walk("Places", walk_over(tile.places, nest_.extents))
        .flag("is_swept", tile.lines == relay_.swept);
  }

  Description& describe_boxes(std::string name, const SharedTile& tile) {
    Description& description = source_.helper(std::move(name)).type("Element", type_source(tile.factor.value.type));
    return source_.map(description, tile.factor.operand.value(), tma_layout_of(relay_, tile).value());
  }

  Names describe_tiles(std::string_view kind, const std::vector<SharedTile>& tiles) {
    Names names;
    for (const SharedTile& tile : tiles) {
      names.push_back(fmt::format("{}{}", kind, names.size()));
      (is_mma_ ? describe_lines(names.back(), tile) : describe_boxes(names.back(), tile))
          .number("lines", tile.line_count)
          .number("length", tile.length)
          .number("start", tile.start)
          .flag("is_scored", tile.is_scored);
    }
    return names;
  }

  Description& add_field(Description& description, std::string_view name, std::size_t reduction) const {
    const DType type = nest_.kernel().reductions[reduction].body.type;
    return description.function(fmt::format("{}& {}(Totals& sums)", type_source(type), name),
                                fmt::format("sums.sum{}", reduction));
  }

  Names describe_scores(const Names& held) {
    Names names;
    for (std::size_t i = 0; i < relay_.scores.size(); ++i) {
      Description& score = source_.helper(names.emplace_back(fmt::format("Score{}", i)))
                               .type("Left", held[i])
                               .type("Right", streamed_[tiling_.rights[i]])
                               .number("number", static_cast<std::int64_t>(i))
                               .number("depth", tiling_.held[i].length);
      add_field(score, "total", relay_.scores[i].index);
    }
    return names;
  }

  /// Its term is value `position` of the sweep's body `terms`.
  void describe_reduction(Description& description, const Reduction& reduction, const Sweep& sweep,
                          const std::string& terms, std::size_t position) {
    add_field(description, "total", reduction.index)
        .function(fmt::format("{} term({}::Value terms)", type_source(reduction.term.type), terms),
                  sweep.masked.terms.values.size() == 1 ? "terms" : fmt::format("terms.v{}", position));
    if (reduction.follower) source_.repair(description, *reduction.follower, sweep.compared, Accuracy::rough);
  }

  /// Returns the names of its two bodies.
  std::array<std::string, 2> describe_bodies(const Sweep& sweep, const Bodies& bodies, std::string_view prefix,
                                             std::size_t number) {
    std::array names = {fmt::format("{}Peak{}", prefix, number), fmt::format("{}Terms{}", prefix, number)};
    const VectorShape vector = vector_along(relay_.swept, nest_.extents, schedule_.run());
    if (sweep.peak) {
      add_field(source_.terms(names[0], bodies.peak, {*sweep.peak}, vector), "total", *sweep.peak)
          .list("Uncached", input_names(uncached_inputs(relay_, bodies.peak)));
    }
    source_.values(names[1], bodies.terms, vector, fmt::format("Terms{}Values", number))
        .list("Uncached", input_names(uncached_inputs(relay_, bodies.terms)));
    return names;
  }

  std::string describe_sweep(const Sweep& sweep, std::size_t number) {
    const auto masked = describe_bodies(sweep, sweep.masked, "", number);
    const auto full = relay_.masks.empty() ? masked : describe_bodies(sweep, sweep.full, "Full", number);
    Names riders;
    for (const Reduction& rider : sweep.riders) {
      Description& description = source_.reducer(fmt::format("Sum{}", rider.index), rider.index);
      describe_reduction(description, rider, sweep, masked[1], riders.size());
      riders.push_back(description.name());
    }
    for (std::size_t i = 0; sweep.multiplies && i < relay_.weightings.size(); ++i) {
      Description& description = source_.helper(weightings_.emplace_back(fmt::format("Weighting{}", i)))
                                     .type("Last", streamed_[tiling_.lasts[i]])
                                     .number("number", static_cast<std::int64_t>(i))
                                     .flag("is_scaled", relay_.weightings[i].is_scaled);
      describe_reduction(description, relay_.weightings[i], sweep, masked[1], riders.size() + i);
    }
    Description& description = source_.helper(fmt::format("Sweep{}", number))
                                   .list("Riders", riders)
                                   .list("Weightings", sweep.multiplies ? weightings_ : Names())
                                   .type("Terms", masked[1])
                                   .type("FullTerms", full[1])
                                   .flag("is_last", number + 1 == relay_.sweeps.size());
    if (sweep.peak) {
      add_field(description.type("Peak", masked[0]).type("FullPeak", full[0]), "compared", sweep.compared);
    }
    return description.name();
  }

  void describe_schedule() {
    Description& problem = source_.problem()
                               .walk("Batch", walk_over(relay_.batch, nest_.extents))
                               .walk("M", walk_over(relay_.m, nest_.extents))
                               .walk("Swept", walk_over(relay_.swept, nest_.extents))
                               .walk("N", walk_over(relay_.n, nest_.extents))
                               .number("tile_m", schedule_.tile_m())
                               .number("tile_n", schedule_.tile_n)
                               .number("step_size", schedule_.step_size)
                               .number("run", schedule_.run())
                               .number("splits", schedule_.splits)
                               .flag("pairs_tiles", tiling_.pairs_tiles)
                               .number("held_bytes", tiling_.held_bytes)
                               .number("stage_bytes", tiling_.stage_bytes)
                               .number("stages", schedule_.stages);
    if (is_mma_) {
      problem.number("threads", threads())
          .number("row_tiles", schedule_.row_tiles)
          .number("depth", std::ranges::max(tiling_.held, {}, &SharedTile::length).length);
    } else {
      problem.flag("overlaps", schedule_.overlaps).number("registers", consumer_registers(schedule_));
    }
  }

  std::string schedule_text() const {
    const bool is_online =
        std::ranges::any_of(relay_.sweeps, [](const Sweep& sweep) { return sweep.peak.has_value(); });
    const std::string pace =
        is_mma_ ? fmt::format("{} threads", threads())
                : fmt::format("{}steps of {}", schedule_.overlaps ? "overlapping " : "", schedule_.step_size);
    return fmt::format("{} in {}, {}{}{}, tile {}x{}, {}, {} stages{}", is_mma_ ? "mma.sync" : "wgmma",
                       to_string(relay_.scores.front().left.value.type), counted(relay_.sweeps.size(), "sweep"),
                       is_online ? " with a running peak" : "", relay_.masks.empty() ? "" : ", skips masked steps",
                       schedule_.tile_m(), schedule_.tile_n, pace, schedule_.stages,
                       schedule_.splits > 1 ? fmt::format(", in {} parts", schedule_.splits) : "");
  }

  const Relay& relay_;
  const Nest& nest_;
  const Schedule& schedule_;
  Tiling tiling_;
  bool is_mma_;
  Source source_;
  Names streamed_;
  Names weightings_;
};

}  // namespace

codegen::Routine emit(const Relay& relay, const Schedule& schedule) { return Emitter(relay, schedule).run(); }

}  // namespace ricci::cuda::relay
