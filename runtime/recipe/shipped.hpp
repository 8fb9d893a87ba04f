// The shape-free kernels that are made when Ricci is built, as one block of bytes in a module beside the library. Only
// the same build reads it, so it is no stored format, and its forms are used where they lie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/shape_free/form.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

/// A shipped recipe has one launch, which takes all its arguments as parameters: those of its form, and then the
/// address of each tensor.
using ShippedWords = std::array<std::int64_t, shape_free::Parameters().size() + 3>;
constexpr std::size_t address_parameter(std::size_t tensor) { return shape_free::Parameters().size() + tensor; }

struct Shipment {
  std::string target{};
  shape_free::Machine machine{};
  std::vector<shape_free::Form> forms{};
  std::vector<Recipe> recipes{};  ///< One for each, and then on a GPU those of the grouped kernels, by their numbers.
};

/// For a routine whose arguments are all parameters, but for the count of its blocks.
Recipe shipped_recipe(const std::string& target, codegen::Routine routine, codegen::Binary binary);

std::string pack(std::span<const Shipment> shipments);

/// One target's part of such a block.
class Shipped {
 public:
  /// Nothing if the block has no such target. It must be aligned to 8 bytes.
  static std::optional<Shipped> find(const void* block, std::string_view target);

  Recipe recipe(std::size_t form) const;

  shape_free::Catalog catalog;

 private:
  Shipped(const shape_free::Catalog& listed, const char* block, const std::uint64_t* recipe_starts)
      : catalog(listed), block_(block), recipe_starts_(recipe_starts) {}

  const char* block_;
  const std::uint64_t* recipe_starts_;
};

}  // namespace ricci::runtime
