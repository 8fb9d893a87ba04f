#include "runtime/recipe/shipped.hpp"

#include <algorithm>
#include <type_traits>

#include "compiler/support/arithmetic.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {
namespace {

/// The block starts with one of these for each target, and an empty one. Places are in bytes from its start.
struct Shelf {
  std::array<char, 16> target{};
  shape_free::Machine machine{};
  std::uint64_t count = 0;
  std::uint64_t forms = 0;
  std::uint64_t recipe_starts = 0;  ///< Of a list of their places, and then that of their end.
};

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

Recipe shipped_recipe(const std::string& target, codegen::Routine routine, codegen::Binary binary) {
  using Region = compiler::Location::Region;
  Launch launch{.name = std::move(routine.name),
                .family = std::move(routine.family),
                .schedule = std::move(routine.schedule),
                .tensor_maps = std::move(routine.tensor_maps),
                .geometry = std::move(routine.geometry)};
  for (const codegen::Argument& argument : routine.arguments) {
    launch.arguments.push_back({argument.parameter ? Region::extent : Region::blocks, argument.parameter.value_or(0)});
  }
  return {
      .target = target,
      .outputs = {Spec{}},
      .dynamics = {.parameters = std::vector<ir::Parameter>(ShippedWords().size()), .outputs = {compiler::Layout{}}},
      .steps = {StepReport{}},
      .launches = {std::move(launch)},
      .sources = {std::move(routine.source)},
      .binaries = {std::move(binary)}};
}

std::string pack(std::span<const Shipment> shipments) {
  std::vector<Shelf> shelves(shipments.size() + 1);
  std::string block(bytes_of(shelves));
  const auto append = [&](std::string_view bytes) {
    const std::uint64_t start = round_up(std::ssize(block), alignof(std::uint64_t));
    block.resize(start);
    block += bytes;
    return start;
  };

  for (std::size_t index = 0; index < shipments.size(); ++index) {
    const Shipment& shipment = shipments[index];
    std::vector<std::uint64_t> starts;
    starts.reserve(shipment.recipes.size() + 1);
    for (const Recipe& recipe : shipment.recipes) starts.push_back(append(serialize(recipe)));
    starts.push_back(block.size());

    Shelf& shelf = shelves[index] = {
        {}, shipment.machine, shipment.forms.size(), append(bytes_of(shipment.forms)), append(bytes_of(starts))};
    shipment.target.copy(shelf.target.data(), shelf.target.size() - 1);
  }
  return block.replace(0, bytes_of(shelves).size(), bytes_of(shelves));
}

std::optional<Shipped> Shipped::find(const void* block, std::string_view target) {
  const auto* shelf = static_cast<const Shelf*>(block);
  while (shelf->count > 0 && shelf->target.data() != target) ++shelf;
  if (shelf->count == 0) return std::nullopt;

  const auto* bytes = static_cast<const char*>(block);
  return Shipped({{reinterpret_cast<const shape_free::Form*>(bytes + shelf->forms), shelf->count}, shelf->machine},
                 bytes, reinterpret_cast<const std::uint64_t*>(bytes + shelf->recipe_starts));
}

Recipe Shipped::recipe(std::size_t form) const {
  return deserialize({block_ + recipe_starts_[form], block_ + recipe_starts_[form + 1]});
}

}  // namespace ricci::runtime
