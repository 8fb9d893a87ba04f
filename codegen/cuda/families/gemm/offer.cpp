#include <algorithm>
#include <utility>

#include "codegen/cuda/families/assembly.hpp"
#include "codegen/cuda/families/epilogue_reduction.hpp"
#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/families/gemm/emit.hpp"
#include "codegen/cuda/families/gemm/estimate.hpp"
#include "codegen/cuda/model/cost.hpp"
#include "codegen/cuda/model/reuse.hpp"
#include "codegen/cuda/nest/table.hpp"
#include "compiler/analysis/dag.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::cuda {
namespace gemm {
namespace {

bool leads_in(const Operand& operand, const Axes& group) {
  return !operand.order.empty() && contains(group, operand.order.front());
}

/// Numbers each group in the memory order of the first tensor whose fastest axis it holds.
Product renumbered(Product product, const Operand& output) {
  const Operand& left = product.left.operand;
  const Operand& right = product.right.operand;
  product.m = ordered_as(leads_in(output, product.m) ? output : left, product.m);
  product.n = ordered_as(leads_in(output, product.n) ? output : right, product.n);
  const bool by_right = !leads_in(left, product.k) && leads_in(right, product.k);
  product.k = ordered_as(by_right ? right : left, product.k);
  return product;
}

bool is_in_order(const Factor& factor, const Axes& lines, const Product& product) {
  return runs_along(factor.operand, lines) || runs_along(factor.operand, product.k);
}

/// Whether reading a factor where it lies, in the groups' order, wastes little. Any function of one load is worked out
/// as it is packed.
bool is_packable(const Factor& factor, const Axes& lines, const Product& product) {
  return factor.kind != Factor::Kind::compound && (is_in_order(factor, lines, product) || factor.operand.bytes < 4e6);
}

/// Only a tensor that has the format's type can be loaded by cp.async, and the least that a thread can copy is an
/// aligned word.
bool suits_cp_async(const Nest& nest, const Product& product, const Format& format) {
  const Factor& left = product.left;
  return is_used_as_loaded(left, format) && is_in_order(left, product.m, product) &&
         left.operand.alignment >= left.operand.element_bytes() &&
         left_staging(nest, product).vector.width * left.operand.element_bytes() >= 4;
}

/// A scaled factor is scaled as it is packed, and f32 is otherwise cheap enough to stream from any layout.
std::vector<Feed> left_feeds(const Format& format) {
  if (format.engine == Format::Engine::scaled) return {Feed::packed};
  if (format.real == DType::f32) return {Feed::cp_async};
  if (format.has_bytes()) return {Feed::packed, Feed::tma};
  return {Feed::cp_async, Feed::packed, Feed::tma};
}

/// Whether the left factor can take its feed from where it lies.
bool feeds_left(const Nest& nest, const Schedule& schedule) {
  const Product& product = schedule.product;
  if (schedule.left == Feed::tma) return left_tma_layout(schedule, nest.kernel()).has_value();
  return schedule.left == Feed::packed ? is_packable(product.left, product.m, product)
                                       : suits_cp_async(nest, product, schedule.format);
}

/// Clusters of two blocks read less from the L2 cache, but wait for each other. That pays where both factors are too
/// large to stay there, or tiles are small, if there are tiles for all and rounding those up to pairs wastes little.
std::vector<int> cluster_sizes(const Schedule& schedule, const PerAxis& extents, const Target& target) {
  const Product& product = schedule.product;
  const std::int64_t m_tiles = divide_up(volume(product.m, extents), schedule.tile_m());
  const std::int64_t n_tiles = divide_up(volume(product.n, extents), 2 * staging_rows);
  if ((m_tiles % 2 != 0 && m_tiles <= 16) || m_tiles * n_tiles < 2 * target.multiprocessors) return {1};
  const bool is_large =
      !stays_cached(product.left, product, extents, target) && !stays_cached(product.right, product, extents, target);
  return is_large ? std::vector{2} : std::vector{1, 2};
}

/// Adds a routine that finds the largest magnitude of any part of an element, in each line of a factor.
std::int64_t store_peaks(Assembly& assembly, const Nest& nest, const Product& product, const Factor& factor,
                         const Axes& lines) {
  using ir::Function;
  const auto magnitude = [&](Function part) { return ir::call(Function::abs, {ir::call(part, {factor.value})}); };
  ir::Scalar term = factor.value.type == DType::f32
                        ? ir::call(Function::abs, {factor.value})
                        : ir::call(Function::max, {magnitude(Function::real), magnitude(Function::imag)});
  BoundKernel bound = nest.bound;
  bound.kernel.reductions.push_back({product.k, Function::max, std::move(term)});
  return assembly.store(bound, result_of(bound.kernel, bound.kernel.reductions.size() - 1),
                        joined(lines, product.batch));
}

codegen::Implementation implement(Assembly assembly, const Nest& whole, const Nest& nest, Schedule schedule,
                                  Packed left, Packed right) {
  const Target& target = assembly.settings().target;
  const Tiling tiling(schedule, nest.extents);
  const auto add_pack = [&](const Packing& packing, Packed& packed) {
    packed.pieces = assembly.allocate(packed_bytes(packing, schedule, nest));
    assembly.add(emit_pack(nest, schedule, packing, packed), pack_seconds(nest, schedule, packing, target));
  };
  if (schedule.left == Feed::packed) add_pack(left_packing(schedule, nest.extents), left);
  if (schedule.right == Feed::packed) add_pack(right_packing(schedule, nest.extents), right);

  const auto add_part = [&](const Nest& part) {
    codegen::Routine routine = emit_product(part, schedule, left, right, target);
    if (!schedule.companions.addends.empty()) routine.cost = {flops(whole.kernel()), bytes_moved(whole.kernel())};
    assembly.add(std::move(routine), product_seconds(part, schedule, target));
  };
  if (nest.epilogue_reduction) {
    assembly.add_parts(whole, nest, tiling.n_tiles, add_part);
    return assembly.take();
  }
  const Product& product = schedule.product;
  // A dynamic sum could be too short for each split to have a step.
  const bool is_whole = nest.is_dynamic(product.k) || !schedule.companions.addends.empty();
  const std::int64_t room = is_whole ? 1 : target.multiprocessors / tiling.tiles();
  schedule.splits = feasible_splits(nest, std::min(room, tiling.steps / 4), tiling.steps, assembly.scratch_left());
  if (schedule.splits == 1 && nest.outputs.size() == 1 && leads_in(nest.output(), product.batch)) {
    assembly.add_reordered(nest, joined(joined(product.n, product.m), product.batch), add_part);
  } else {
    assembly.add_split_sum(nest, schedule.splits, add_part);
  }
  return assembly.take();
}

/// Whether the right factor, and all factors of the companions, can take their feeds.
bool feeds_the_rest(const Nest& nest, const Schedule& schedule) {
  if (schedule.right == Feed::packed) return !schedule.gather && schedule.companions.empty();
  const ir::Kernel& kernel = nest.kernel();
  const std::optional<TmaLayout> layout = schedule.widened ? std::nullopt : right_tma_layout(schedule, kernel);
  if (!layout) return false;
  if (schedule.companions.sibling) {
    const std::optional<TmaLayout> other = right_tma_layout(of_sibling(schedule), kernel);
    return other && other->along_lines == layout->along_lines && schedule.tile_reals % 64 == 0;
  }
  return std::ranges::all_of(schedule.companions.addends, [&](const Addend& addend) {
    const Schedule own = of_addend(schedule, addend);
    return left_tma_layout(own, kernel) && right_tma_layout(own, kernel);
  });
}

/// The schedule with each tile, and each feed of its right factor.
std::vector<Schedule> tiled(const Nest& nest, Schedule schedule, const Target& target) {
  // Sums of pieces take two sets of registers, and their engines need both consumers.
  const bool has_pieces = schedule.format.pieces > 1;
  const std::int64_t reals = volume(schedule.product.n, nest.extents) * reals_in(nest.type()) * schedule.siblings();
  const std::int64_t widest = std::min<std::int64_t>(has_pieces || schedule.widened ? 128 : 256, reals + 63);
  std::vector<Schedule> schedules;
  for (schedule.tile_groups = consumers; schedule.tile_groups > (has_pieces ? 1 : 0); --schedule.tile_groups) {
    for (const int size : cluster_sizes(schedule, nest.extents, target)) {
      schedule.cluster_size = size;
      for (schedule.tile_reals = 32; schedule.tile_reals <= widest; schedule.tile_reals += 32) {
        for (const Feed feed : {Feed::packed, Feed::tma}) {
          schedule.right = feed;
          if (feeds_the_rest(nest, schedule)) schedules.push_back(schedule);
        }
      }
    }
  }
  return schedules;
}

/// What the family offers for one kernel.
struct Offering {
  const Nest& whole;
  const Settings& settings;
  Offer offer{.refusal = "its packed factor does not fit in the memory limit"};
};

/// `nest` is the one that has the product: the whole, or what that reduces. The schedule still lacks its tile.
void add_implementations(Offering& offering, Nest nest, Schedule schedule) {
  const Settings& settings = offering.settings;
  Product& product = schedule.product;
  Assembly assembly(settings);
  if (!feeds_left(nest, schedule)) {
    if (schedule.guard || schedule.widened || !schedule.companions.empty()) return;
    assembly.store_factor(nest, product, &Product::left, product.m, needed_type(product.left, schedule.format));
    if (!feeds_left(nest, schedule)) return;
  }
  if (!schedule.gather && schedule.companions.empty() && !is_packable(product.right, product.n, product)) {
    assembly.store_factor(nest, product, &Product::right, product.n, needed_type(product.right, schedule.format));
  }

  Packed left;
  Packed right;
  if (schedule.format.engine == Format::Engine::scaled) {
    left.peaks = store_peaks(assembly, nest, product, product.left, product.m);
    right.peaks = store_peaks(assembly, nest, product, product.right, product.n);
  }
  for (const Schedule& each : tiled(nest, schedule, settings.target)) {
    codegen::Implementation implementation = implement(assembly, offering.whole, nest, each, left, right);
    if (implementation.scratch_bytes <= settings.scratch_limit) {
      offering.offer.implementations.push_back(std::move(implementation));
    }
  }
}

/// A convolution moves in vectors only along an axis that is in none of its windows. So where the groups start with no
/// such axis, either may be numbered from one instead, and the factor stored that way.
std::vector<Product> numberings(const Nest& nest, const Product& product) {
  const Axes sliding = sliding_axes(nest.kernel(), product.left.value);
  const Axes& order = product.left.operand.order;
  std::vector<Product> products = {product};
  if (order.empty() || !contains(sliding, order.front())) return products;
  for (Axes Product::* group : {&Product::k, &Product::m}) {
    const Axes renumbered = joined(without(product.*group, sliding), among(product.*group, sliding));
    if (renumbered != product.*group) products.emplace_back(product).*group = renumbered;
  }
  return products;
}

void add_implementations(Offering& offering, const Nest& nest, const Product& product) {
  Product unguarded = product;
  const std::optional<Guard> guard = take_guard(nest, unguarded.left);
  Product narrow = product;
  const std::optional<ir::Scalar> widened = take_widening(nest, narrow.left);
  const std::optional<Gather> gather = as_gather(nest, product);
  for (const Format& format : formats_for(product, nest.kernel().reductions[nest.sums.front()].numerics)) {
    for (const Feed feed : left_feeds(format)) {
      const auto add = [&](const Product& sides, Schedule schedule) {
        for (const Product& numbered : numberings(nest, renumbered(sides, nest.output()))) {
          schedule.product = numbered;
          add_implementations(offering, nest, schedule);
        }
      };
      add(product, {.format = format, .left = feed});
      if (guard && feed == Feed::cp_async) add(unguarded, {.format = format, .left = feed, .guard = guard});
      const std::optional<Format> wide = widened && feed == Feed::tma ? widening_to(format) : std::nullopt;
      if (wide && nest.quanta[narrow.left.operand.order.front()] % 2 == 0) {
        add(narrow, {.format = *wide, .left = feed, .widened = widened});
      }
      if (gather && format.real != DType::f32) add(product, {.format = format, .left = feed, .gather = gather});
    }
  }
}

Offer offer_several(const Nest& nest, const std::vector<std::size_t>& products, const Settings& settings) {
  Offering offering{nest, settings};
  for (const Joint& joint : joints_of(nest, products)) {
    const Format format = formats_for(joint.product, {}).front();
    if (!ir::is_half_float(format.real)) continue;
    const Product product = renumbered(joint.product, nest.output());
    add_implementations(offering, joint.nest,
                        {.product = product, .format = format, .left = Feed::tma, .companions = joint.companions});
  }
  codegen::Implementation apart = one_by_one(nest, products, settings);
  if (apart.scratch_bytes <= settings.scratch_limit) offering.offer.implementations.push_back(std::move(apart));
  return std::move(offering.offer);
}

/// The nest with a product of bytes summed in i32, if that gives its value: an integer of up to 32 bits wraps alike,
/// and any other must not leave the range.
std::optional<Nest> with_sums_of_bytes(const Nest& nest) {
  constexpr std::int64_t most_terms = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  const std::optional<Product> product = as_product(nest);
  if (!product || !product->is_bilinear || !multiplies_bytes(*product)) return std::nullopt;
  const DType type = nest.type();
  const bool wraps = ir::is_integer(type) && ricci::size_of(type) <= sizeof(std::int32_t);
  const bool fits = !nest.is_dynamic(product->k) && volume(product->k, nest.extents) <= most_terms;
  // As a u64, a negative factor is huge, but the total is the same modulo 2^64.
  if (type == DType::i32 || type == DType::boolean || (!wraps && !fits)) return std::nullopt;

  BoundKernel bound = nest.bound;
  const std::size_t sum = nest.sums.front();
  const ir::Scalar total = result_of(bound.kernel, sum);
  bound.kernel.reductions[sum].body = ir::call(
      ir::Function::multiply, {cast(uncast(product->left), DType::i32), cast(uncast(product->right), DType::i32)});
  replace_total(bound.kernel, total, cast(result_of(bound.kernel, sum), type));
  return make_nest(std::move(bound));
}

/// Why the family cannot take a product; empty if it can.
std::string_view obstacle(const std::optional<Product>& product, const PerAxis& extents, const Target& target) {
  if (!product || !product->is_bilinear) return "the kernel is not a sum of products of two tensors";
  if (!target.has_wgmma) return "it needs wgmma, which only sm_90a has";
  const DType type = product->left.value.type;
  if (ir::part_type(type) != DType::f32 && (type != DType::i32 || !multiplies_bytes(*product))) {
    return "the arithmetic is not in f32 or c64, nor are the factors bytes";
  }
  if (product->m.empty() || product->n.empty() || volume(product->k, extents) < 8) {
    return "a factor is a vector, or the sum has under 8 terms";
  }
  double terms = 1;
  for (const ir::AxisId axis : joined(factor_axes(*product, product->m), product->n)) {
    terms *= static_cast<double>(extents[axis]);
  }
  return terms > 0x1p46 ? "the size of its packed factor could overflow" : "";
}

}  // namespace
}  // namespace gemm

namespace {

Offer offer_gemm(const Nest& nest, const Settings& settings, std::size_t breadth) {
  if (const std::optional<Nest> of_bytes = gemm::with_sums_of_bytes(nest)) {
    return offer_gemm(*of_bytes, settings, breadth);
  }
  if (const auto products = settings.target.has_wgmma ? gemm::products_in(nest) : std::vector<std::size_t>();
      !products.empty()) {
    return gemm::offer_several(nest, products, settings);
  }
  const std::optional<Product> inner = product_inside(nest);
  const std::optional<Product> product = inner ? inner : as_product(nest);
  const std::string_view obstacle = gemm::obstacle(product, nest.extents, settings.target);
  if (!obstacle.empty()) return {.refusal = std::string(obstacle)};
  if (!inner && !stores_by_tiles(nest)) return {.refusal = "no output has every axis"};
  if (inner && !reduces(nest, inner->m) && !reduces(nest, inner->n)) {
    return {.refusal = "the outer sum is over neither the rows nor the columns"};
  }

  if (inner && nest.is_dynamic(nest.summed)) return {.refusal = "the outer sum is dynamic"};

  gemm::Offering offering{nest, settings};
  for (const Product& sides : {*product, transposed(*product)}) {
    if (!inner) {
      gemm::add_implementations(offering, nest, sides);
    } else if (reduces(nest, sides.n)) {
      gemm::add_implementations(offering, reduce_in_epilogue(nest, sides.n), sides);
    }
  }
  return std::move(offering.offer);
}

}  // namespace

const Scheduler gemm_scheduler = {.offer = offer_gemm, .takes_parameters = true};

}  // namespace ricci::cuda
