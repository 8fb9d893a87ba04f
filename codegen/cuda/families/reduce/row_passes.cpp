#include "codegen/cuda/families/reduce/row_passes.hpp"

#include <algorithm>
#include <utility>

namespace ricci::cuda {
namespace {

/// The reductions with one result for each row, where a row is as long as it can be.
std::vector<std::size_t> row_reductions(const Nest& nest, const Columns& columns) {
  const ir::Kernel& kernel = nest.kernel();
  std::vector<ir::Scalar> values;
  for (std::size_t store = 0; store < kernel.stores.size(); ++store) {
    if (!contains(columns.stores, store)) values.push_back(kernel.stores[store].value);
  }
  for (const std::size_t column : columns.reductions) values.push_back(kernel.reductions[column].body);
  const std::vector<std::size_t> looped =
      reductions_in_loops(kernel, columns.stores.empty() ? nest.epilogue.values : values);
  std::vector<std::size_t> reductions;
  for (std::size_t reduction = 0; reduction < kernel.reductions.size(); ++reduction) {
    if (kernel.reductions[reduction].rounds() && contains(looped, reduction)) {
      continue;  // A reduction group would sum it in another order.
    }
    if (!columns.row.empty() && !std::ranges::is_permutation(kernel.reductions[reduction].axes, columns.row)) continue;
    if (without(varying_axes(kernel, result_of(kernel, reduction)), nest.parallel).empty()) {
      reductions.push_back(reduction);
    }
  }
  if (reductions.empty()) return {};
  const auto terms = [&](std::size_t reduction) { return volume(kernel.reductions[reduction].axes, nest.extents); };
  const Axes row = kernel.reductions[std::ranges::max(reductions, {}, terms)].axes;
  std::erase_if(reductions, [&](std::size_t reduction) {
    return !std::ranges::is_permutation(kernel.reductions[reduction].axes, row);
  });
  return reductions;
}

void add_bodies(Rows& rows, const Nest& nest, std::size_t passes) {
  const ir::Kernel& kernel = nest.kernel();
  rows.row = ordered_as(largest_input(nest), kernel.reductions[rows.reductions.front()].axes);
  rows.others = ordered_as(largest_input(nest), without(nest.parallel, rows.row));
  for (const std::size_t reduction : std::span(rows.reductions).first(passes)) {
    rows.passes.push_back(terms_of(kernel, {reduction}, rows.reductions));
    rows.held = joined(rows.held, without(rows.passes.back().inputs, rows.held));
  }
  for (Following& each : rows.followers) {
    ir::Scalar term = reading_compared(kernel, kernel.reductions[each.reduction].body, rows.reductions.back());
    each.terms = make_body(kernel, {std::move(term)}, rows.reductions);
    each.terms.operations.add_step(kernel.reductions[each.reduction]);
    rows.held = joined(rows.held, without(each.terms.inputs, rows.held));
  }
  for (const std::size_t reduction : rows.columns.reductions) {
    rows.column_terms.push_back(terms_of(kernel, {reduction}, rows.reductions));
    rows.held = joined(rows.held, without(rows.column_terms.back().inputs, rows.held));
  }
  for (std::size_t store = 0; store < kernel.stores.size(); ++store) {
    if (contains(rows.columns.stores, store)) continue;
    Storing& storing = among(nest.outputs[store].order, rows.row).empty() ? rows.summary : rows.epilogue;
    storing.body.values.push_back(kernel.stores[store].value);
    storing.outputs.push_back(nest.outputs[store]);
  }
  for (Storing* storing : {&rows.epilogue, &rows.summary}) {
    storing->body = make_body(kernel, std::move(storing->body.values), rows.reductions);
  }
}

}  // namespace

std::optional<Rows> as_rows(const Nest& nest, const Columns& columns) {
  Rows rows{.reductions = row_reductions(nest, columns), .columns = columns};
  if (rows.reductions.empty()) return {};
  const bool takes_one_pass = rows.reductions == nest.sums && among(reductions_in(nest.term.values), nest.sums).empty();
  if (takes_one_pass && columns.stores.empty()) return {};

  add_bodies(rows, nest, rows.reductions.size());
  return rows;
}

std::optional<Rows> as_online_rows(Nest& nest) {
  ir::Kernel& kernel = nest.bound.kernel;
  Rows rows{.reductions = row_reductions(nest, {})};
  const std::vector<std::size_t> all = rows.reductions;
  for (const auto& [sum, follower] : follow_peaks(kernel)) {
    const std::vector<std::size_t> read = among(with_sources(kernel, {sum}), all);
    const bool is_ready = read.size() >= 2 && read.back() == sum && read[read.size() - 2] == follower.peak;
    if (!is_ready || (!rows.followers.empty() && rows.followers.front().follower.peak != follower.peak)) continue;
    rows.followers.push_back({sum, follower});
    std::erase(rows.reductions, sum);
  }
  for (const std::size_t reduction : all) {
    const std::optional<ir::Spread> spread = as_spread(kernel, reduction);
    const auto has_its_sum = [&](const Spreading& other) { return other.spread.sum == spread->sum; };
    if (!spread || !contains(rows.reductions, spread->sum) || std::ranges::any_of(rows.spreads, has_its_sum)) continue;
    rows.spreads.push_back({reduction, *spread});
    std::erase(rows.reductions, reduction);
  }
  if (!rows.is_online()) return {};
  const std::size_t passes = rows.reductions.size();
  for (const Spreading& each : rows.spreads) rows.reductions.push_back(each.reduction);
  for (const Following& each : rows.followers) rows.reductions.push_back(each.reduction);
  if (!rows.followers.empty()) rows.reductions.push_back(add_compared(kernel, rows.followers.front().follower.peak));
  add_bodies(rows, nest, passes);
  return rows;
}

Columns find_columns(const Nest& nest, const Axes& row) {
  const ir::Kernel& kernel = nest.kernel();
  const Axes others = without(nest.parallel, row);
  const auto is_column = [&](std::size_t reduction) {
    return std::ranges::is_permutation(kernel.reductions[reduction].axes, others) &&
           std::ranges::is_permutation(varying_axes(kernel, result_of(kernel, reduction)), row);
  };
  Columns columns{row};
  std::vector<ir::Scalar> rest;
  for (std::size_t store = 0; store < kernel.stores.size(); ++store) {
    const std::vector<std::size_t> read = reductions_in({&kernel.stores[store].value, 1});
    if (read.empty() || !std::ranges::all_of(read, is_column) ||
        !std::ranges::is_permutation(nest.outputs[store].order, row)) {
      rest.push_back(kernel.stores[store].value);
      continue;
    }
    columns.stores.push_back(store);
    columns.reductions = joined(columns.reductions, without(read, columns.reductions));
  }
  if (rest.empty()) return {};
  for (const std::size_t reduction : columns.reductions) rest.push_back(kernel.reductions[reduction].body);
  return among(with_sources(kernel, reductions_in(rest)), columns.reductions).empty() ? columns : Columns{};
}

}  // namespace ricci::cuda
