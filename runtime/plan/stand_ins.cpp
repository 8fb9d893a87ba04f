#include "runtime/plan/stand_ins.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <random>
#include <span>

#include "compiler/ir/layout.hpp"
#include "compiler/support/arithmetic.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/tensor/constant.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci::runtime {
namespace {

/// The values that are made on the host. The device repeats them.
constexpr std::int64_t period = 1 << 16;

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

/// The input that has an output's name.
std::optional<std::size_t> updated_input(const Signature& signature, std::size_t output) {
  if (!signature.has_names()) return {};
  const auto input = std::ranges::find(signature.inputs, signature.outputs[output]);
  return input == signature.inputs.end() ? std::nullopt : std::optional<std::size_t>(input - signature.inputs.begin());
}

}  // namespace

StandIns make_stand_ins(const Recipe& recipe, Device device) {
  StandIns stand_ins{.scalars = scalar_words(recipe.signature.scalars)};
  std::mt19937_64 random;
  const compiler::Dynamics& dynamics = recipe.dynamics;
  for (const ir::Parameter& parameter : dynamics.parameters) stand_ins.extents.push_back(parameter.typical);
  const auto prepare = [&](const Tensor& memory) { fill(memory, random, recipe.largest_position); };
  for (const Spec& spec : specs_at(recipe.inputs, dynamics.inputs, stand_ins.extents)) {
    const Tensor input = stand_in(spec, device, prepare);
    stand_ins.inputs.push_back(spec.nonzeros ? sealed(input, spec.nonzeros) : input);
  }
  for (const Spec& spec : specs_at(recipe.outputs, dynamics.outputs, stand_ins.extents)) {
    const std::optional<std::size_t> input = updated_input(recipe.signature, stand_ins.outputs.size());
    stand_ins.outputs.push_back(input ? stand_ins.inputs[*input] : stand_in(spec, device, prepare));
  }
  return stand_ins;
}

}  // namespace ricci::runtime
