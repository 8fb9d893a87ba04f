#include <algorithm>
#include <utility>

#include "codegen/cuda/assembly.hpp"
#include "codegen/cuda/family.hpp"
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

/// The factor itself, if reading it in the groups' order wastes little, and otherwise a copy in that order. Only f32
/// can be streamed.
Factor readable(Assembly& assembly, const Factor& factor, const Axes& lines, const Product& product, const Nest& nest,
                bool is_streamed) {
  const Operand& operand = factor.operand;
  const bool is_in_order = runs_along(operand, lines) || runs_along(operand, product.depth);
  const bool is_plain = operand.type == DType::f32 && std::holds_alternative<ir::Loaded>(factor.value.node);
  const bool is_small = !is_streamed && bytes_of(operand, nest.extents) < 4e6;
  if ((is_in_order || is_small) && (is_plain || !is_streamed)) return factor;
  return assembly.rearrange(factor, factor_axes(product, lines), nest.extents);
}

codegen::Implementation implement(Assembly assembly, const Nest& nest, Schedule schedule, const Settings& settings) {
  const Tiling tiling(schedule, nest.extents);
  const std::int64_t packed = assembly.allocate(tiling.packed_bytes);
  assembly.add(emit_pack(nest, schedule, packed), pack_seconds(nest, schedule, settings.target));

  const std::int64_t room = settings.target.multiprocessors / tiling.tiles();
  schedule.splits = feasible_splits(nest, std::min(room, tiling.steps / 4), tiling.steps, assembly.scratch_left());
  assembly.add_split_sum(nest, schedule.splits, [&](const Nest& part) {
    assembly.add(emit_product(part, schedule, packed, settings.target),
                 product_seconds(part, schedule, settings.target));
  });
  return assembly.take();
}

void add_implementations(Offer& offer, Nest nest, Product product, const Settings& settings) {
  Assembly assembly(settings);
  product.left = readable(assembly, product.left, product.rows, product, nest, true);
  product.right = readable(assembly, product.right, product.columns, product, nest, false);
  nest = with_factors(std::move(nest), product);

  const std::int64_t columns = volume(product.columns, nest.extents);
  for (std::int64_t tile_columns = 32; tile_columns <= 128 && tile_columns < columns + 32; tile_columns += 32) {
    codegen::Implementation implementation = implement(assembly, nest, {product, tile_columns}, settings);
    if (implementation.scratch_bytes <= settings.scratch_limit) {
      offer.implementations.push_back(std::move(implementation));
    }
  }
}

}  // namespace
}  // namespace gemm

Offer offer_gemm(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::optional<Product> product = as_product(nest);
  if (!product) return {.refusal = "the kernel is not a sum of products of two tensors"};
  if (!settings.target.has_wgmma) return {.refusal = "it needs wgmma, which only sm_90a has"};
  if (nest.term.type != DType::f32) return {.refusal = "the arithmetic is not in f32"};
  if (product->rows.empty() || product->columns.empty() || volume(product->depth, nest.extents) < 8) {
    return {.refusal = "a factor is a vector, or the sum has under 8 terms"};
  }
  if (static_cast<double>(volume(nest.parallel, nest.extents)) *
          static_cast<double>(volume(nest.summed, nest.extents)) >
      0x1p52) {
    return {.refusal = "the size of its packed factor could overflow"};
  }
  Offer offer{.refusal = "its packed factor does not fit in the memory limit"};
  gemm::add_implementations(offer, nest, gemm::renumbered(*product, nest.output), settings);
  gemm::add_implementations(offer, nest, gemm::renumbered(transposed(*product), nest.output), settings);
  return offer;
}

}  // namespace ricci::cuda
