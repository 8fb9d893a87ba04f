#include <algorithm>
#include <utility>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/cost.hpp"
#include "codegen/cuda/family.hpp"
#include "codegen/cuda/fold.hpp"
#include "codegen/cuda/gemm/emit.hpp"
#include "codegen/cuda/gemm/estimate.hpp"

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
  product.rows = ordered_as(leads_in(output, product.rows) ? output : left, product.rows);
  product.columns = ordered_as(leads_in(output, product.columns) ? output : right, product.columns);
  const bool by_right = !leads_in(left, product.depth) && leads_in(right, product.depth);
  product.depth = ordered_as(by_right ? right : left, product.depth);
  return product;
}

/// Whether reading a factor where it lies, in the groups' order, wastes little. Only f32 can be streamed, while any
/// function of one load is worked out as it is packed.
bool is_readable(const Factor& factor, const Axes& lines, const Product& product, bool is_streamed) {
  const Operand& operand = factor.operand;
  const bool is_in_order = runs_along(operand, lines) || runs_along(operand, product.depth);
  if (is_streamed) return is_in_order && std::holds_alternative<ir::Loaded>(factor.value.node);
  return factor.kind != Factor::Kind::compound && (is_in_order || operand.bytes < 4e6);
}

codegen::Implementation implement(Assembly assembly, const Nest& whole, const Nest& nest, Schedule schedule) {
  const Target& target = assembly.settings().target;
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t packed = assembly.allocate(tiling.packed_bytes);
  assembly.add(emit_pack(nest, schedule, packed), pack_seconds(nest, schedule, target));

  const auto add_part = [&](const Nest& part) {
    assembly.add(emit_product(part, schedule, packed, target), product_seconds(part, schedule, target));
  };
  if (nest.fold) {
    assembly.add_parts(whole, nest, tiling.across, add_part);
  } else {
    const std::int64_t room = target.multiprocessors / tiling.tiles();
    schedule.splits = feasible_splits(nest, std::min(room, tiling.steps / 4), tiling.steps, assembly.scratch_left());
    assembly.add_split_sum(nest, schedule.splits, add_part);
  }
  return assembly.take();
}

/// `nest` is the one that has the product: `whole`, or what it folds.
void add_implementations(Offer& offer, const Nest& whole, Nest nest, Product product, const Settings& settings) {
  product = renumbered(std::move(product), nest.output());
  Assembly assembly(settings);
  if (!is_readable(product.left, product.rows, product, true)) {
    assembly.store_factor(nest, product, &Product::left, product.rows);
  }
  if (!is_readable(product.right, product.columns, product, false)) {
    assembly.store_factor(nest, product, &Product::right, product.columns);
  }
  const std::int64_t columns = volume(product.columns, nest.extents);
  for (std::int64_t tile_columns = 32; tile_columns <= 128 && tile_columns < columns + 32; tile_columns += 32) {
    // Sums in registers need a copy of the results' body each. Here more copies pay, for the product's sake.
    if (tile_columns > 32 && tile_columns / 2 > 4 * most_copies(nest.finish)) break;
    codegen::Implementation implementation = implement(assembly, whole, nest, {product, tile_columns});
    if (implementation.scratch_bytes <= settings.scratch_limit) {
      offer.implementations.push_back(std::move(implementation));
    }
  }
}

/// Why the family cannot take a product; empty if it can.
std::string_view obstacle(const std::optional<Product>& product, const PerAxis& extents, const Target& target) {
  if (!product || !product->is_bilinear) return "the kernel is not a sum of products of two tensors";
  if (!target.has_wgmma) return "it needs wgmma, which only sm_90a has";
  if (product->left.value.type != DType::f32) return "the arithmetic is not in f32";
  if (product->rows.empty() || product->columns.empty() || volume(product->depth, extents) < 8) {
    return "a factor is a vector, or the sum has under 8 terms";
  }
  double terms = 1;
  for (const ir::AxisId axis : joined(factor_axes(*product, product->rows), product->columns)) {
    terms *= static_cast<double>(extents[axis]);
  }
  return terms > 0x1p52 ? "the size of its packed factor could overflow" : "";
}

}  // namespace
}  // namespace gemm

Offer offer_gemm(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::optional<Product> inner = product_inside(nest);
  const std::optional<Product> product = inner ? inner : as_product(nest);
  const std::string_view obstacle = gemm::obstacle(product, nest.extents, settings.target);
  if (!obstacle.empty()) return {.refusal = std::string(obstacle)};
  if (!inner && !stores_by_tiles(nest)) return {.refusal = "no output has every axis"};
  if (inner && !reduces(nest, inner->rows) && !reduces(nest, inner->columns)) {
    return {.refusal = "the outer sum is over neither the rows nor the columns"};
  }

  Offer offer{.refusal = "its packed factor does not fit in the memory limit"};
  for (const Product& sides : {*product, transposed(*product)}) {
    if (!inner) {
      gemm::add_implementations(offer, nest, nest, sides, settings);
    } else if (reduces(nest, sides.columns)) {
      gemm::add_implementations(offer, nest, fold_along(nest, sides.columns), sides, settings);
    }
  }
  return offer;
}

}  // namespace ricci::cuda
