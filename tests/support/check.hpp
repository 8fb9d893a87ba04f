// Runs an einsum on a device and judges it against the reference interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <array>
#include "ricci/ricci.hpp"
#include "tests/reference/reference.hpp"

namespace ricci::test {

/// Puts the output in an input's memory.
struct Overlap {
  std::size_t input = 0;
  std::int64_t shift = 0;  ///< In bytes, between the two first elements. It grows to fit the output's alignment.
};

/// Tensors get exactly the strides of their specs, and below 16 bytes no more than their alignment.
struct Problem {
  std::string expression{};
  std::vector<Spec> inputs{};
  std::optional<Spec> output{};  ///< By default row-major, in the result's type.
  std::optional<DType> dtype{};
  Precision precision = Precision::full;
  std::optional<Overlap> overlap{};
  std::uint64_t seed = 0;  ///< For the default values.
};

std::string to_string(const Problem& problem);

/// The type of the result before it is stored. The output takes part in the promotion of integers.
DType working_type(const Problem& problem);

/// What `compile` needs to know of the problem, beside its expression, its inputs and a device.
Options options_for(const Problem& problem);

struct Method {
  /// Gets the options that `compile` would: the device, the output and so on. By default it is `compile`.
  std::function<Plan(const Problem& problem, const Options& options)> make_plan{};

  /// The value at a row-major position of an input, which is then converted to its type. By default floats are normal,
  /// integers take their whole range, and long sums are run a second time on small whole numbers, which must be exact.
  std::function<reference::Wide(std::size_t input, std::int64_t position)> fill{};

  /// If set, it calls `einsum_into` with this setting instead of making a plan.
  std::optional<Specialize> one_shot{};
};

inline constexpr std::array specialize_settings = {Specialize::automatic, Specialize::always, Specialize::never};

/// The plan that a method makes of a problem, unless it is one-shot.
std::optional<Plan> plan_for(const Problem& problem, Device device, const Method& method);

/// Runs that plan, or else the one-shot call.
void evaluate(const Problem& problem, const Method& method, const std::optional<Plan>& plan,
              std::span<const Tensor> inputs, const Tensor& output);

/// Fills the inputs, poisons the output and all gaps, and runs the problem. Integers must be exact, floats must be
/// within the bound that the precision promises for each element, infinities and NaNs must match, and no other byte may
/// change. Returns what is wrong, or nothing. It makes no assertion, so any thread may call it.
std::string find_fault(const Problem& problem, Device device, const Method& method = {});

/// Fails the running test, which goes on, if `find_fault` finds anything.
void check(const Problem& problem, Device device, const Method& method = {});

/// The same for many problems. Compiling takes most of the time, so this calls `method` from a thread for each core.
void check_all(std::span<const Problem> problems, Device device, const Method& method = {});

}  // namespace ricci::test
