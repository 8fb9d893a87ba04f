#include "runtime/compile/stand_ins.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>
#include <span>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci::runtime {
namespace {

/// The values that are made on the host. The device repeats them.
constexpr std::int64_t period = 1 << 16;

/// The constant that a node requires a loaded integer to be under, as the guard of a gather does.
std::optional<std::int64_t> bound_in(const ir::Scalar& node) {
  const ir::Call* test = ir::as_call(node, ir::Function::less);
  const auto* bound = test == nullptr ? nullptr : std::get_if<ir::Constant>(&test->arguments[1].node);
  if (bound == nullptr || test->arguments[1].type != DType::i64) return {};
  bool loads = false;
  for_each_node(test->arguments[0], [&](const ir::Scalar& part) { loads = loads || ir::load_of(part); });
  return loads ? std::optional(std::get<std::int64_t>(bound->value)) : std::nullopt;
}

/// The last position that every gather can take, or a small number if there is no gather.
std::int64_t largest_integer(const Draft& draft) {
  std::optional<std::int64_t> least;
  const auto note = [&](const ir::Scalar& node) {
    if (const auto bound = bound_in(node); bound > 0) least = std::min(*bound, least.value_or(*bound));
  };
  for (const compiler::Step& step : draft.steps) {
    for (const ir::Reduce& reduction : step.kernel.reductions) for_each_node(reduction.body, note);
    for (const ir::Store& store : step.kernel.stores) for_each_node(store.value, note);
  }
  return least.value_or(10) - 1;
}

template <class T>
T draw(std::mt19937_64& random, std::int64_t largest) {
  if constexpr (Complex<T>) {
    return {draw<typename T::value_type>(random, largest), draw<typename T::value_type>(random, largest)};
  } else if constexpr (std::is_integral_v<T>) {
    const std::uint64_t most = std::min<std::uint64_t>(largest, std::numeric_limits<T>::max());
    return static_cast<T>(most == 0 ? 0 : 1 + random() % most);
  } else {
    return static_cast<T>(std::uniform_real_distribution(0.125, 0.875)(random));
  }
}

/// This avoids `ricci::copy`, which would report a gather that an earlier run of the caller's had got wrong.
void fill(const Tensor& vector, std::mt19937_64& random, std::int64_t largest) {
  const Tensor host = Tensor::empty(vector.dtype(), {std::min(vector.size(), period)});
  visit_element(host.dtype(), [&]<class T>(T) {
    std::generate_n(static_cast<T*>(host.mutable_data()), host.size(), [&] { return draw<T>(random, largest); });
  });
  const DeviceCalls& calls = calls_of(vector.device());
  calls.copy_bytes(host, vector.as_strided(host.shape(), {1}), {});
  for (std::int64_t filled = host.size(); filled < vector.size(); filled *= 2) {
    const Shape part = {std::min(filled, vector.size() - filled)};
    calls.copy_bytes(vector.as_strided(part, {1}), vector.as_strided(part, {1}, filled), {});
  }
  calls.synchronize(vector.device().index(), Stream{});
}

/// A tensor of this spec. `prepare` is given all of its memory, gaps included, as a vector.
template <class Prepare>
Tensor stand_in(const Spec& spec, Device device, const Prepare& prepare) {
  if (ir::element_count(spec.shape) == 0) return Tensor::empty(spec.dtype, spec.shape, device);
  const ir::ByteRange range = ir::byte_range(spec);
  const auto element_bytes = static_cast<std::int64_t>(size_of(spec.dtype));
  const std::int64_t first = round_up(-range.begin, std::int64_t{ir::max_alignment}) / element_bytes;
  const Tensor vector = Tensor::empty(spec.dtype, {first + range.end / element_bytes}, device);
  prepare(vector);
  return vector.as_strided(spec.shape, ir::strides_of(spec), first);
}

/// Each number is 1, unless its value is part of the plan.
std::vector<Word> scalar_words(std::span<const compiler::ScalarSpec> scalars) {
  std::vector<Word> words;
  for (const compiler::ScalarSpec& scalar : scalars) {
    const bool is_whole = scalar.kind == DType::boolean || scalar.kind == DType::i64;
    words.push_back(is_whole ? std::bit_cast<Word>(scalar.value.value_or(1)) : std::bit_cast<Word>(1.0));
    if (scalar.kind == DType::c128) words.push_back(std::bit_cast<Word>(0.0));
  }
  return words;
}

}  // namespace

StandIns make_stand_ins(const Draft& draft, Device device) {
  StandIns stand_ins{.scalars = scalar_words(draft.recipe.signature.scalars)};
  const std::int64_t largest = largest_integer(draft);
  std::mt19937_64 random;
  const compiler::Dynamics& dynamics = draft.recipe.dynamics;
  for (const ir::Parameter& parameter : dynamics.parameters) stand_ins.extents.push_back(parameter.typical);
  for (const Spec& spec : specs_at(draft.recipe.inputs, dynamics.inputs, stand_ins.extents)) {
    stand_ins.inputs.push_back(stand_in(spec, device, [&](const Tensor& memory) { fill(memory, random, largest); }));
  }
  for (const Spec& spec : specs_at(draft.recipe.outputs, dynamics.outputs, stand_ins.extents)) {
    stand_ins.outputs.push_back(stand_in(spec, device, [](const Tensor&) {}));
  }
  return stand_ins;
}

}  // namespace ricci::runtime
