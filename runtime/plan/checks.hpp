// What a call must pass before its first launch. No check allocates unless it fails.
#pragma once

#include <optional>
#include <span>

#include "ricci/options.hpp"
#include "ricci/tensor.hpp"
#include "runtime/recipe/recipe.hpp"
#include "runtime/recipe/signature.hpp"

namespace ricci::runtime {

/// The device that holds all of a call's tensors, if it has any. Throws if they are on several, or if an output is
/// read-only or overlaps another.
std::optional<Device> check_tensors(const Signature& signature, std::span<const Tensor> inputs,
                                    std::span<const Tensor> outputs);

/// The same for tensors whose specs fit the recipe. It also throws for another back end, and an undeclared alias.
Device check_call(const Recipe& recipe, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

void check_threads(int threads);

/// Throws unless the workspace is aligned, and apart from the tensors.
void check_workspace(const void* data, std::size_t bytes, std::span<const Tensor> inputs,
                     std::span<const Tensor> outputs);

/// Throws unless the number may stand for the recipe's scalar at `index`.
void check_scalar(const Recipe& recipe, std::size_t index, const Number& number);

}  // namespace ricci::runtime
