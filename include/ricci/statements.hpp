#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/binding.hpp"
#include "ricci/options.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// Runs index statements on the tensors' device, compiling them on first use. Every bound name that they assign is
/// written. Returns what the last statement assigns: its bound tensor, or else a new one.
Tensor run(std::string_view program, std::span<const Binding> bindings, const Options& options = {});

inline Tensor run(std::string_view program, std::initializer_list<Binding> bindings, const Options& options = {}) {
  return run(program, std::span(bindings), options);
}

/// As `run`, but returns these assigned names, in this order, and skips the work that no output needs.
std::vector<Tensor> run_for(std::string_view program, std::span<const Binding> bindings,
                            const std::vector<std::string>& results, const Options& options = {});

inline std::vector<Tensor> run_for(std::string_view program, std::initializer_list<Binding> bindings,
                                   const std::vector<std::string>& results, const Options& options = {}) {
  return run_for(program, std::span(bindings), results, options);
}

/// The names in index statements, in the order of their first appearance. Fields are only ever appended.
struct ProgramNames {
  std::vector<std::string> read{};      ///< Read before they are assigned, so each must be bound.
  std::vector<std::string> assigned{};  ///< Each may be an output.
  std::string result{};                 ///< What the last statement assigns.
  std::vector<std::string> fixed{};     ///< In a subscript or a bound, where the value of a number is part of the plan.
};

/// Throws for a mistake of syntax.
ProgramNames names_in(std::string_view program);

}  // namespace ricci
#pragma GCC visibility pop
