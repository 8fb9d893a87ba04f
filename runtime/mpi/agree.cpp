#include "runtime/mpi/agree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "compiler/frontend/build_program.hpp"
#include "compiler/ir/layout.hpp"
#include "compiler/ir/rewrite.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/names.hpp"
#include "runtime/base/key.hpp"

namespace ricci::mpi {
namespace {

/// The length of this rank's shards.
std::int64_t check_own(std::span<const Spec> inputs, const Options& options) {
  const ricci::Options& local = options.local;
  if (!local.outputs.empty() || local.layout != Layout::row_major || !local.aliases.empty() || !local.target.empty() ||
      local.dynamic) {
    fail(ErrorKind::argument,
         "a distributed plan takes none of the options outputs, layout, aliases, target and dynamic");
  }
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    ir::validate(inputs[operand], fmt::format("operand {}", operand));
    if (!inputs[operand].dynamic.empty()) fail(ErrorKind::argument, "a distributed plan has no dynamic extents");
  }
  std::optional<std::int64_t> length;
  for (const auto& [operand, axis] : options.shards) {
    if (operand >= inputs.size() || axis >= inputs[operand].shape.size()) {
      fail(ErrorKind::argument, "a shard names axis {} of operand {}, but there is none", axis, operand);
    }
    if (std::ranges::count(options.shards, operand, &Shard::operand) > 1) {
      fail(ErrorKind::argument, "operand {} is sharded twice", operand);
    }
    const std::int64_t own = inputs[operand].shape[axis];
    if (length && own != length) {
      fail(ErrorKind::shape, "one shard has a length of {}, and another of {}", *length, own);
    }
    length = own;
  }
  return length.value_or(0);
}

/// A line for each thing that must be the same on all ranks.
std::string describe(Expression expression, std::span<const Spec> inputs, const Options& options) {
  const ricci::Options& local = options.local;
  const auto digest = [](const runtime::Key& key) {
    return fmt::format("{:016x}", std::hash<std::string_view>()(key.bytes()));
  };
  std::string text = fmt::format("the expression has the hash {}\nthe einsum has {}\n",
                                 digest(runtime::Key().add_expression(expression)), counted(inputs.size(), "operand"));
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    std::vector<std::string> extents;
    for (const std::int64_t extent : inputs[operand].shape) extents.push_back(std::to_string(extent));
    const auto shard = std::ranges::find(options.shards, operand, &Shard::operand);
    if (shard != options.shards.end()) extents[shard->axis] = "sharded";
    text += fmt::format("operand {} is {}[{}]\n", operand, to_string(inputs[operand].dtype), fmt::join(extents, ","));
  }
  return text +
         fmt::format(
             "the option dtype is {}\nthe given order is {}\n", local.dtype ? to_string(*local.dtype) : "not set",
             local.order ? "the one with the hash " + digest(runtime::Key().add_ordering({}, &*local.order)) : "none");
}

void check_same(const std::string& own, const std::string& first) {
  std::istringstream own_lines(own);
  std::istringstream first_lines(first);
  for (std::string here, there; std::getline(own_lines, here) && std::getline(first_lines, there);) {
    if (here != there) fail(ErrorKind::shape, "{}, but on rank 0 {}", here, there);
  }
}

ir::AxisId find_sharded_axis(const ir::Definition& definition, std::span<const Shard> shards) {
  std::optional<ir::AxisId> found;
  for (const auto& [operand, axis] : shards) {
    const std::vector<ir::Subscript>& subscripts = definition.loads[operand].subscripts;
    const std::optional<ir::AxisId> own = bare_axis(subscripts[axis]);
    if (!own) fail(ErrorKind::shape, "the shards of operand {} add up to 1, and cannot be stretched", operand);
    if (std::ranges::count(subscripts, subscripts[axis]) > 1) {
      fail(ErrorKind::argument, "operand {} cannot be sharded along a label that it repeats", operand);
    }
    if (found && found != own) {
      fail(ErrorKind::argument, "the shards must be along one label, not along {} and {}", definition.axes[*found].name,
           definition.axes[*own].name);
    }
    found = own;
  }
  return *found;
}

}  // namespace

Whole agree_on_problem(const Communicator& peers, Expression expression, std::span<const Spec> inputs,
                       const Options& options) {
  std::int64_t length = 0;
  std::string own;
  peers.together([&] {
    length = check_own(inputs, options);
    own = describe(expression, inputs, options);
  });
  const std::string first = peers.broadcast(own, 0);
  Whole whole{.shard_lengths = peers.gather(length)};
  peers.together([&] { check_same(own, first); });
  peers.together([&] {
    for (const Spec& spec : inputs) whole.inputs.push_back({spec.dtype, spec.shape});
    for (const auto& [operand, axis] : options.shards) {
      whole.inputs[operand].shape[axis] = std::reduce(whole.shard_lengths.begin(), whole.shard_lengths.end());
    }
    whole.einsum = compiler::build_einsum(expression, whole.inputs, options.local.dtype);
    if (!options.shards.empty()) whole.sharded_axis = find_sharded_axis(whole.definition(), options.shards);
  });
  return whole;
}

Order agree_on_order(const Communicator& peers, Expression expression, std::span<const Spec> inputs,
                     OrderOptions options) {
  options.search.seed += peers.rank();
  Order own;
  double seconds = 0;
  peers.together([&] {
    own = find_order(expression, inputs, options);
    seconds = cost_of(expression, inputs, own, {.target = options.target}).seconds;
  });
  return parse_order(peers.broadcast(to_string(own), peers.rank_of_least(seconds)));
}

}  // namespace ricci::mpi
