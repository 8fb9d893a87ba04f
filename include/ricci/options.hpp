#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ricci/allocator.hpp"
#include "ricci/device.hpp"
#include "ricci/dtype.hpp"
#include "ricci/layout.hpp"
#include "ricci/order.hpp"
#include "ricci/precision.hpp"
#include "ricci/spec.hpp"
#include "ricci/specialize.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// Declares that an output and an input may share elements.
struct Alias {
  std::size_t output = 0;
  std::size_t input = 0;

  /// They have one type, shape and strides, and meet only by being the very same view. That may save a temporary.
  bool is_exact = false;

  bool operator==(const Alias&) const = default;
};

/// How to make a plan. Every field has a default, and fields are only ever appended. `compile` refuses those that are
/// for one-shot calls.
struct Options {
  /// Where the plan runs. By default the operands' device in a one-shot call, and `Device::best()` in `compile`.
  std::optional<Device> device{};

  /// Compiles for "cpu", "x86-64-v3", "sm_90a" and so on, with no need for such a device. By default, the device's
  /// target.
  std::string target{};

  Precision precision = Precision::full;

  /// For an einsum: the type that operands are converted to and that the result has. By default, their promoted type.
  std::optional<DType> dtype{};

  /// The most workspace that the plan may need, in bytes. By default, half of the device's total memory.
  std::optional<std::size_t> memory_limit{};

  /// For an einsum: the layout and type of its output. By default it has the result's type.
  std::vector<Spec> outputs{};

  /// For `compile`: the outputs that may overlap inputs. One-shot calls find these out themselves.
  std::vector<Alias> aliases{};

  /// For one-shot calls: the stream to run on.
  Stream stream{};

  /// For `compile` of index statements: assigned names that have no spec, but are to be outputs too. Each has
  /// its own type. If that leaves no output, it is what the last statement assigns.
  std::vector<std::string> results{};

  /// Times the cost model's best few implementations of each step on the GPU, on scratch tensors, and keeps the
  /// fastest. The caches hold such a plan apart from the untuned one. On the CPU it changes nothing.
  bool tune = false;

  /// A folder that `ricci compile` has filled. It is searched before those of $RICCI_PRECOMPILED.
  std::string precompiled{};

  /// For one-shot calls: where the workspace comes from, as in `RunOptions`.
  Allocator* allocator = nullptr;

  /// For one-shot calls whose shapes keep changing: extents from 8 up are dynamic, and one plan serves a class of
  /// sizes. A call that no such plan can serve gets its exact one.
  bool dynamic = false;

  /// How the order is searched for, in a product of more than 12 factors.
  SearchOptions search{};

  /// For an einsum: the order to follow, in place of a search. More labels are sliced if it is past the memory limit.
  std::optional<Order> order{};

  /// For one-shot calls: the threads on the CPU, as in `RunOptions`.
  int threads = 0;

  /// For one-shot calls: makes each new output, in memory of the caller's choice. The tensor must fit the spec.
  std::function<Tensor(const Spec& spec, Device device)> new_output{};

  /// For one-shot calls. With `tune` or `dynamic` they always compile.
  Specialize specialize = Specialize::automatic;

  /// That of each output whose spec is not given.
  Layout layout = Layout::row_major;
};

/// How to run a plan. Every field has a default, and fields are only ever appended.
struct RunOptions {
  Stream stream{};

  /// Memory on the plan's device, aligned to 256 bytes, for the run's temporaries. By default the run allocates it.
  void* workspace = nullptr;

  /// The size of `workspace`: at least `Plan::workspace_bytes()`.
  std::size_t workspace_bytes = 0;

  /// Where the workspace comes from if none is given. By default, from Ricci's own pool.
  Allocator* allocator = nullptr;

  /// The most threads that share the work on the CPU. By default OpenMP decides, by $OMP_NUM_THREADS. Their number
  /// never changes a result.
  int threads = 0;
};

}  // namespace ricci
#pragma GCC visibility pop
