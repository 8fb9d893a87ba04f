#include "codegen/cpu/nest/calls.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "codegen/cpu/llvm/parts.hpp"
#include "codegen/cpu/nest/tile_cost.hpp"

namespace ricci::cpu {
namespace {

using F = ir::Function;

enum class Way : std::uint8_t { inlined, libmvec, scalar };

/// The cycles for each element, as bench/predictions.py measures them with glibc 2.36 and vectors of 64 bytes.
struct CallCost {
  F function;
  Way way;
  double narrow_cycles;  ///< With parts of 32 bits.
  double wide_cycles;
};

constexpr std::int64_t measured_vector_bytes = 64;
constexpr double slowdown_without_libmvec = 20;

// clang-format off
constexpr auto real_costs = std::to_array<CallCost>({
    {F::divide, Way::inlined, 0.13, 0.4},
    {F::rcp, Way::inlined, 0.13, 0.4},
    {F::sqrt, Way::inlined, 0.2, 0.69},
    {F::rsqrt, Way::inlined, 0.33, 1},
    {F::exp, Way::inlined, 0.25, 1},
    {F::tanh, Way::inlined, 0.61, 1.5},
    {F::sigmoid, Way::inlined, 0.66, 1.9},
    {F::swish, Way::inlined, 0.7, 2},
    {F::lround, Way::inlined, 1.7, 1.8},
    {F::llround, Way::inlined, 1.7, 1.8},
    {F::log, Way::libmvec, 0.57, 1.7},
    {F::log2, Way::libmvec, 0.48, 1.1},
    {F::log10, Way::libmvec, 0.47, 1.2},
    {F::log1p, Way::libmvec, 0.77, 1.3},
    {F::expm1, Way::libmvec, 0.58, 1.3},
    {F::sin, Way::libmvec, 0.53, 1.2},
    {F::cos, Way::libmvec, 0.54, 1.2},
    {F::erf, Way::libmvec, 1, 2.5},
    {F::erfc, Way::libmvec, 2.1, 2.8},
    {F::floor_divide, Way::scalar, 41, 44},
    {F::modulo, Way::scalar, 39, 41},
    {F::fmod, Way::scalar, 38, 39},
    {F::remainder, Way::scalar, 31, 31},
    {F::arg, Way::scalar, 8.8, 9.2},
    {F::cbrt, Way::scalar, 35, 200},
    {F::pow, Way::scalar, 9.5, 25},
    {F::hypot, Way::scalar, 5.6, 47},
    {F::exp2, Way::scalar, 5.2, 5.7},
    {F::tan, Way::scalar, 19, 25},
    {F::asin, Way::scalar, 18, 29},
    {F::acos, Way::scalar, 20, 30},
    {F::atan, Way::scalar, 24, 24},
    {F::atan2, Way::scalar, 48, 39},
    {F::sinh, Way::scalar, 31, 31},
    {F::cosh, Way::scalar, 22, 22},
    {F::asinh, Way::scalar, 41, 46},
    {F::acosh, Way::scalar, 18, 14},
    {F::atanh, Way::scalar, 49, 50},
    {F::gelu, Way::scalar, 50, 73},
    {F::mish, Way::scalar, 100, 430},
    {F::softplus, Way::scalar, 29, 250},
    {F::softsign, Way::scalar, 1.8, 2.9},
});

constexpr auto complex_costs = std::to_array<CallCost>({
    {F::divide, Way::inlined, 0.57, 1.2},
    {F::rcp, Way::inlined, 0.31, 0.77},
    {F::abs, Way::inlined, 0.3, 0.82},
    {F::exp, Way::libmvec, 1.7, 4.7},
    {F::sign, Way::scalar, 49, 110},
    {F::arg, Way::scalar, 38, 38},
    {F::sqrt, Way::scalar, 59, 59},
    {F::rsqrt, Way::scalar, 73, 200},
    {F::pow, Way::scalar, 320, 1000},
    {F::log, Way::scalar, 250, 260},
    {F::log10, Way::scalar, 250, 250},
    {F::sin, Way::scalar, 71, 71},
    {F::cos, Way::scalar, 71, 72},
    {F::tan, Way::scalar, 79, 75},
    {F::asin, Way::scalar, 150, 160},
    {F::acos, Way::scalar, 160, 160},
    {F::atan, Way::scalar, 230, 210},
    {F::sinh, Way::scalar, 71, 72},
    {F::cosh, Way::scalar, 70, 70},
    {F::tanh, Way::scalar, 76, 76},
    {F::asinh, Way::scalar, 160, 160},
    {F::acosh, Way::scalar, 160, 160},
    {F::atanh, Way::scalar, 200, 200},
});

constexpr auto integer_costs = std::to_array<CallCost>({{F::pow, Way::scalar, 15, 15}});
// clang-format on

/// Nothing for a function of a few instructions.
std::optional<CallCost> cost_of_call(F function, DType type, const Target& target) {
  if (function == F::gelu && type == DType::f32 && target.has_libmvec) return CallCost{function, Way::libmvec, 3.3, 0};
  const ir::TypeClass kind = ir::class_of(type);
  const std::span<const CallCost> costs = kind == ir::TypeClass::floating  ? std::span<const CallCost>(real_costs)
                                          : kind == ir::TypeClass::complex ? std::span<const CallCost>(complex_costs)
                                                                           : integer_costs;
  const auto row = std::ranges::find(costs, function, &CallCost::function);
  if (row == costs.end()) return std::nullopt;
  if (row->way != Way::libmvec || target.has_libmvec) return *row;
  return CallCost{function, Way::scalar, slowdown_without_libmvec * row->narrow_cycles,
                  slowdown_without_libmvec * row->wide_cycles};
}

}  // namespace

bool is_scalar_call(F function, DType type, const Target& target) {
  const std::optional<CallCost> cost = cost_of_call(function, type, target);
  return cost && cost->way == Way::scalar;
}

std::set<F> scalar_calls_in(const Graph& graph, const Target& target) {
  std::set<F> functions;
  for (const Node& node : graph.nodes) {
    const auto* function = std::get_if<F>(&node.operation);
    if (function != nullptr && !node.varies.empty() && is_scalar_call(*function, working_type(graph, node), target)) {
      functions.insert(*function);
    }
  }
  return functions;
}

double instructions_in(F function, DType type, const Target& target) {
  if (function == F::fence) return 0;
  if (function == F::multiply || function == F::cast) return static_cast<double>(part_count(type) * part_count(type));
  const std::optional<CallCost> cost = cost_of_call(function, type, target);
  if (!cost) return std::max(ir::flops(function, type), 1.0);
  const auto part_bytes = static_cast<std::int64_t>(size_of(ir::part_type(type)));
  const std::int64_t lanes = (cost->way == Way::scalar ? target.vector_bytes : measured_vector_bytes) / part_bytes;
  return (part_bytes < 8 ? cost->narrow_cycles : cost->wide_cycles) * static_cast<double>(lanes) * operations_per_cycle;
}

}  // namespace ricci::cpu
