#include <algorithm>
#include <map>
#include <mutex>

#include "compiler/blocks/table.hpp"
#include "compiler/support/busy.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/blocks/runners.hpp"
#include "runtime/cache/binaries.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {
namespace {

/// For a target that Ricci was not built for.
Runner compile_grouped(const Backend& backend, const std::string& target, blocks::Kernel kernel, DType type) {
  codegen::Routine routine = backend.grouped->routine(target, kernel, type);
  codegen::Binary binary = on_worker([&] { return find_binary(routine.source, target); });
  return backend.make_runner(
      std::make_shared<const Recipe>(shipped_recipe(target, std::move(routine), std::move(binary))));
}

/// It lasts as long as the process.
const Runner& grouped_runner(const std::string& target, blocks::Kernel kernel, DType type) {
  const std::size_t number = number_of(kernel, type);
  if (const KernelLibrary* library = find_library(target)) {
    return library->runner(library->catalog().forms.size() + number);
  }

  const Busy busy;
  static std::mutex mutex;
  static auto& compiled =
      *new std::map<std::pair<std::string, std::size_t>, Runner>;  // Outlives the user's static objects.
  std::unique_lock lock(mutex);
  if (const auto known = compiled.find({target, number}); known != compiled.end()) return known->second;
  lock.unlock();
  Runner made = compile_grouped(backend_for(target), target, kernel, type);
  lock.lock();
  return compiled.try_emplace({target, number}, std::move(made)).first->second;
}

struct GroupedLaunch {
  const Runner* runner = nullptr;
  blocks::TableEntry entry{};
  std::array<std::optional<std::size_t>, 3> buffers{};
};

void launch_all(std::span<const GroupedLaunch> launches, const Tensor& table, const BlockCall& given) {
  std::vector inputs(given.inputs.begin(), given.inputs.end());
  inputs.push_back(table);
  const auto start = static_cast<std::int64_t>(table.state().address());
  for (const auto& [runner, entry, buffers] : launches) {
    const auto address = [&, &buffers = buffers](std::size_t tensor) {
      return buffers[tensor] ? given.addresses[*buffers[tensor]] : 0;
    };
    const std::array<std::int64_t, 8> words = {start,
                                               start + entry.first_tile * std::int64_t{sizeof(std::int64_t)},
                                               address(blocks::left),
                                               address(blocks::right),
                                               address(blocks::result),
                                               entry.runs_along_sum[0] ? 1 : 0,
                                               entry.runs_along_sum[1] ? 1 : 0,
                                               entry.tiles};
    (*runner)({given.device, given.stream, inputs, given.outputs, {}, nullptr, words});
  }
}

}  // namespace

BlockRunner run_from_table(std::span<const blocks::Stage> stages, DType type, Device device, Stream stream) {
  if (stages.empty()) return {[](const BlockCall&) {}};
  const DeviceCalls& calls = calls_of(device);
  if (calls.is_capturing(device.index(), stream)) {
    fail(ErrorKind::argument, "a block-sparse einsum must run once on these structures before it is captured");
  }
  std::vector<std::int64_t> words;
  std::vector<GroupedLaunch> launches;
  for (const blocks::Stage& stage : stages) {
    const auto& [first, second, stored] = stage.tensors;
    launches.push_back({&grouped_runner(device.target(), stage.kernel, type),
                        append_stage(words, stage, type),
                        {first.buffer, stage.has_right ? std::optional(second.buffer) : std::nullopt, stored.buffer}});
  }
  // The driver has read pageable memory by the time that it returns.
  const Tensor source = view(words.data(), DType::i64, {words.size()});
  const Tensor table = allocate(source.spec(), device, stream);
  calls.copy_bytes(source, table, stream);
  return {[launches = std::move(launches), table](const BlockCall& call) { launch_all(launches, table, call); },
          table.state().addresses.bytes()};
}

}  // namespace ricci::runtime
