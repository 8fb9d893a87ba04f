#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/lowering/lower_to_kernels.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/mpi/plan.hpp"

namespace ricci::mpi {
namespace {

/// The least that any rank has for its workspace. A total, and the result of a part, come out of its limit too.
std::size_t agree_on_room(const Communicator& peers, const Plan::State& plan,
                          const std::vector<std::string>& identities, std::optional<std::size_t> limit) {
  const std::int64_t results = 2 * ir::byte_range(plan.total).end;
  std::int64_t room = 0;
  peers.together([&] {
    const std::int64_t sharers = std::ranges::count(identities, identities[peers.rank()]);
    room = limit ? static_cast<std::int64_t>(std::min<std::size_t>(*limit, INT64_MAX))
                 : plan.device.total_memory() / 2 / sharers;
    if (room < results) {
      fail(ErrorKind::memory, "the memory limit of {} bytes is less than twice the result: it must be at least {}",
           room, results);
    }
  });
  return static_cast<std::size_t>(std::ranges::min(peers.gather(room)) - results);
}

/// The inputs of the largest part that any rank has, where that is known before the order.
std::vector<Spec> largest_inputs(const Whole& whole, const Spec& result) {
  if (!whole.sharded_axis || std::ranges::max(whole.shard_lengths) == 0) return whole.inputs;
  const auto rank = static_cast<int>(std::ranges::max_element(whole.shard_lengths) - whole.shard_lengths.begin());
  const std::vector<Part> parts = part_for_shards(whole, rank, whole.inputs, result);
  std::vector<Spec> specs;
  for (const Window& window : parts.front().inputs) specs.push_back({window.spec.dtype, window.spec.shape});
  return specs;
}

/// Rank 0 decides, since machines may round the costs differently.
std::vector<Slice> agree_on_cuts(const Communicator& peers, Expression expression, const Whole& whole,
                                 const Order& order, const std::string& target) {
  Order cuts;
  peers.together([&] {
    const CostOptions options{target, static_cast<std::size_t>(peers.size())};
    if (peers.rank() == 0) cuts.slices = cost_of(expression, whole.inputs, order, options).parts;
  });
  return parse_order(peers.broadcast(to_string(cuts), 0)).slices;
}

std::string describe_cuts(const Whole& whole, std::span<const Slice> cuts) {
  std::vector<std::string> texts;
  for (const auto& [label, thickness] : cuts) {
    const ir::Axis& axis = *std::ranges::find(whole.definition().axes, label, &ir::Axis::label);
    texts.push_back(fmt::format("{} by {}", axis.name, thickness));
  }
  return cuts.empty() ? "the work is not divided" : fmt::format("parts are cut along {}", fmt::join(texts, ", "));
}

Task make_task(Expression expression, Part part, ricci::Options options, bool is_only_part) {
  std::vector<Spec> specs;
  specs.reserve(part.inputs.size());
  for (const Window& window : part.inputs) specs.push_back(window.spec);
  const Spec window = part.output.spec;
  options.outputs = {is_only_part ? window : Spec{window.dtype, window.shape}};
  Task task{std::move(part), ricci::compile(expression, specs, options)};
  if (is_only_part) return task;

  std::vector<std::string> indices;
  indices.reserve(window.shape.size());
  for (std::size_t axis = 0; axis < window.shape.size(); ++axis) indices.push_back(fmt::format("i{}", axis));
  task.adding = ricci::compile(fmt::format("total[{0}] += part[{0}]", fmt::join(indices, ",")),
                               {{"total", window}, {"part", options.outputs.front()}},
                               {.device = options.device, .precompiled = options.precompiled});
  return task;
}

/// Collective even where a rank has a device, which then has no need of a driver.
Device choose_device(const Communicator& peers, std::optional<Device> device) {
  const std::vector<std::string> machines = peers.gather(identity_of(Device::cpu()));
  const auto place = std::count(machines.begin(), machines.begin() + peers.rank(), machines[peers.rank()]);
  peers.together([&] {
    if (device) return;
    const std::vector<Device> gpus = Device::gpus();
    device = gpus.empty() ? Device::cpu() : gpus[static_cast<std::size_t>(place) % gpus.size()];
  });
  return *device;
}

}  // namespace

Device device_for(MPI_Comm communicator) { return choose_device(Communicator(communicator), std::nullopt); }

Plan compile(MPI_Comm communicator, Expression expression, std::span<const Spec> inputs, const Options& options) {
  const Communicator peers(communicator);
  const Whole whole = agree_on_problem(peers, expression, inputs, options);
  const Device device = choose_device(peers, options.local.device);
  const std::vector<std::string> identities = peers.gather(identity_of(device));
  const Spec output = compiler::output_specs(whole.einsum).front();
  const Spec total{ir::arithmetic_type(output.dtype), output.shape};
  Plan::State plan{peers,  device, {peers, device, identities, total.dtype}, {inputs.begin(), inputs.end()},
                   output, total};

  ricci::Options local = options.local;
  local.device = device;
  local.memory_limit = agree_on_room(peers, plan, identities, local.memory_limit);
  const std::string target = peers.broadcast(device.target(), 0);
  if (!local.order) {
    local.order =
        agree_on_order(peers, expression, largest_inputs(whole, total), {local.search, local.memory_limit, target});
  }
  plan.order = *local.order;
  local.search = {};  // It would only keep the ranks' plans apart in the caches.

  const std::vector<Slice> cuts =
      whole.sharded_axis ? std::vector<Slice>() : agree_on_cuts(peers, expression, whole, plan.order, target);
  peers.together([&] {
    plan.division = whole.sharded_axis ? "parts are the shards of " + whole.definition().axes[*whole.sharded_axis].name
                                       : describe_cuts(whole, cuts);
    const std::vector<Part> parts = whole.sharded_axis ? part_for_shards(whole, peers.rank(), inputs, total)
                                                       : deal_parts(whole, peers, cuts, inputs, total);
    for (const Part& part : parts) plan.tasks.push_back(make_task(expression, part, local, parts.size() == 1));
  });
  return Plan(std::make_shared<const Plan::State>(std::move(plan)));
}

}  // namespace ricci::mpi
