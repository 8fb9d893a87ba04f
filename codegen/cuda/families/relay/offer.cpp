#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/families/relay/emit.hpp"
#include "codegen/cuda/families/relay/estimate.hpp"
#include "codegen/cuda/families/relay/scaling.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace relay {
namespace {

/// Stores a factor with its places side by side, in lines that start at multiples of 16 bytes.
void store_factor(Relay& relay, Factor& factor, const Axes& lines, const Axes& places, const AddHelper& add_helper) {
  constexpr std::int64_t line_multiple = 8;
  const Nest& nest = relay.nest;
  const Axes outer = joined(lines, among(relay.batch, varying_axes(nest.kernel(), factor.value)));
  const std::int64_t length = volume(places, nest.extents);
  const std::int64_t pitch = round_up(length, line_multiple);
  const auto add_buffer = [&](BoundKernel& bound, std::int64_t offset) {
    ir::Access access = add_scratch(bound, factor.value.type, joined(places, outer), offset);
    for (const ir::AxisId axis : outer) {
      access.offset.coefficients[axis] = access.offset.coefficients[axis] / length * pitch;
    }
    return access;
  };
  const auto element_bytes = static_cast<std::int64_t>(ricci::size_of(factor.value.type));
  const std::int64_t offset = add_helper(element_bytes * pitch * volume(outer, nest.extents), [&](std::int64_t start) {
    BoundKernel writer = nest.bound;
    writer.kernel.stores = {{add_buffer(writer, start), factor.value}};
    return writer;
  });
  const ir::Access access = add_buffer(relay.nest.bound, offset);
  factor.operand = make_operand(nest.kernel(), access);
}

/// Stores the factors that an engine cannot read from where they lie, with tiles of any size.
Relay with_readable_factors(Relay relay, Engine engine, const AddHelper& add_helper) {
  const auto prepare = [&](Factor& factor, const Axes& lines, const Axes& places) {
    if (engine == Engine::mma ? !factor.operand : !tma_layout_of(relay, {factor, lines, places, most_lines})) {
      store_factor(relay, factor, lines, places, add_helper);
    }
  };
  for (Score& score : relay.scores) {
    prepare(score.left, relay.m, score.k);
    prepare(score.right, relay.swept, score.k);
  }
  for (Reduction& weighting : relay.weightings) prepare(weighting.last.value(), relay.swept, relay.n);
  return relay;
}

AddHelper helpers_of(Assembly& assembly) {
  return [&assembly](std::int64_t bytes, const auto& writer_at) {
    const std::int64_t offset = assembly.allocate(bytes);
    assembly.add_helper(writer_at(offset));
    return offset;
  };
}

/// Each part of the sweep stores its totals, and a last kernel repairs and combines them.
codegen::Implementation implement_in_parts(Assembly assembly, const Nest& nest, const Relay& whole,
                                           const Schedule& schedule) {
  BoundKernel part = nest.bound;
  const std::map<std::size_t, ir::Follower> followers = follow_peaks(part.kernel);
  const ir::AxisId parts = add_axis(part.kernel, schedule.splits);
  BoundKernel rest = part;
  part.kernel.stores.clear();
  std::map<std::size_t, ir::Scalar> stored;
  for (std::size_t index = 0; index < part.kernel.reductions.size(); ++index) {
    if (std::ranges::count(whole.scores, index, &Score::index) > 0) continue;
    const ir::Scalar total = result_of(part.kernel, index);
    const bool is_weighting = std::ranges::count(whole.weightings, index, &Reduction::index) > 0;
    const Axes order = joined(joined(is_weighting ? whole.n : Axes(), without(nest.parallel, whole.n)), {parts});
    const std::int64_t offset =
        assembly.allocate(exact_volume(order, part.kernel) * static_cast<std::int64_t>(ricci::size_of(total.type)));
    part.kernel.stores.push_back({add_scratch(part, total.type, order, offset), total});

    ir::Scalar term = stored[index] = add_load(rest.kernel, add_scratch(rest, total.type, order, offset));
    if (const auto found = followers.find(index); found != followers.end()) {
      const std::size_t peak = found->second.peak;
      term = ir::call(ir::Function::multiply,
                      {term, repair_of(found->second, stored.at(peak), result_of(rest.kernel, peak))});
    }
    rest.kernel.reductions[index] = {{parts}, part.kernel.reductions[index].combiner, std::move(term)};
  }
  const Relay relay =
      with_readable_factors(std::get<Relay>(as_relay(make_nest(part), parts)), schedule.engine, helpers_of(assembly));
  assembly.add(emit(relay, schedule), relay_seconds(whole, schedule, assembly.settings().target));
  assembly.add_helper(rest);
  return assembly.take();
}

/// Why a nest is no relay; empty if it is one. This costs less than scheduling the helpers that would scale it.
std::string obstacle(const Nest& nest) {
  const auto found = as_relay(with_scaled_factors(nest, [](std::int64_t, const auto&) { return 0; }));
  return std::holds_alternative<Relay>(found) ? "" : std::get<std::string>(found);
}

std::vector<Engine> engines_for(const Target& target) {
  return target.has_wgmma ? std::vector{Engine::mma, Engine::wgmma} : std::vector{Engine::mma};
}

}  // namespace
}  // namespace relay

namespace {

Offer offer_relay(const Nest& given, const Settings& settings, std::size_t /*breadth*/) {
  if (const std::string refusal = relay::obstacle(given); !refusal.empty()) return {.refusal = refusal};
  Assembly scaled(settings);
  const Nest nest = relay::with_scaled_factors(given, relay::helpers_of(scaled));
  const auto found = std::get<relay::Relay>(relay::as_relay(nest));
  Offer offer{.refusal = "its first sums are too long, or its bodies too large, for the registers or the memory limit"};
  for (const relay::Engine engine : relay::engines_for(settings.target)) {
    Assembly prepared = scaled;
    const relay::Relay relay = relay::with_readable_factors(found, engine, relay::helpers_of(prepared));
    if (prepared.scratch_left() < 0) continue;
    for (const relay::Schedule& schedule : schedules_for(relay, engine, settings.target, prepared.scratch_left())) {
      if (schedule.splits > 1) {
        offer.implementations.push_back(relay::implement_in_parts(scaled, nest, relay, schedule));
        continue;
      }
      Assembly assembly = prepared;
      assembly.add(emit(relay, schedule), relay_seconds(relay, schedule, settings.target));
      offer.implementations.push_back(assembly.take());
    }
  }
  return offer;
}

/// A helper is taken to run at the speed of memory.
double quote_relay(const Nest& nest, const Target& target) {
  const auto moving = [&](std::int64_t bytes) {
    return common.launch_seconds + 2 * real(bytes) / target.memory_bytes_per_second;
  };
  double helpers = 0;
  const relay::AddHelper add_time = [&](std::int64_t bytes, const auto& /*writer_at*/) {
    helpers += moving(bytes);
    return 0;
  };
  const std::variant<relay::Relay, std::string> found = relay::as_relay(relay::with_scaled_factors(nest, add_time));
  if (std::holds_alternative<std::string>(found)) return INFINITY;
  const double scaling = helpers;
  double least = INFINITY;
  for (const relay::Engine engine : relay::engines_for(target)) {
    helpers = scaling;
    const relay::Relay relay = relay::with_readable_factors(std::get<relay::Relay>(found), engine, add_time);
    for (const relay::Schedule& schedule : schedules_for(relay, engine, target, INT64_MAX)) {
      const double combining = schedule.splits > 1 ? moving(schedule.splits * part_bytes(relay)) : 0;
      least = std::min(least, helpers + relay_seconds(relay, schedule, target) + combining);
    }
  }
  return least;
}

}  // namespace

const Scheduler relay_scheduler = {.offer = offer_relay, .pattern = compiler::Pattern::relay, .quote = quote_relay};

}  // namespace ricci::cuda
