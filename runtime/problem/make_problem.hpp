// From the arguments of `compile` to a problem. The problem borrows what is made on the way, so it goes to a callback.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "ricci/binding.hpp"
#include "runtime/problem/problem.hpp"

namespace ricci::runtime {

using UseProblem = std::function<void(const Problem&)>;

void with_problem(Expression expression, std::span<const Spec> inputs, const Options& options, const UseProblem& use);
void with_problem(std::string_view program, std::span<const NamedSpec> names, const Options& options,
                  const UseProblem& use);

}  // namespace ricci::runtime
