#include "runtime/recipe/reorder.hpp"

#include <algorithm>

namespace ricci::runtime {
namespace {

/// The new position of each item.
using Moves = std::vector<std::size_t>;

template <class T>
std::optional<Moves> moves_between(const std::vector<T>& from, const std::vector<T>& to) {
  if (!std::ranges::is_permutation(from, to)) return std::nullopt;
  Moves moves;
  moves.reserve(from.size());
  for (const T& item : from) moves.push_back(std::ranges::find(to, item) - to.begin());
  return moves;
}

template <class T>
void move_items(std::vector<T>& items, const Moves& moves) {
  std::vector<T> moved(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) moved[moves[index]] = std::move(items[index]);
  items = std::move(moved);
}

void move_positions(std::set<std::size_t>& positions, const Moves& moves) {
  for (const std::size_t position : std::exchange(positions, {})) positions.insert(moves[position]);
}

Moves moves_of_words(const Signature& from, const Signature& to, const Moves& scalars) {
  Moves words;
  for (std::size_t scalar = 0; scalar < scalars.size(); ++scalar) {
    for (std::size_t word = to.first_word(scalars[scalar]); words.size() < from.first_word(scalar + 1); ++word) {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace

std::optional<Recipe> reorder(Recipe recipe, const Signature& wanted) {
  if (recipe.signature == wanted) return recipe;
  const std::optional<Moves> inputs = moves_between(recipe.signature.inputs, wanted.inputs);
  const std::optional<Moves> outputs = moves_between(recipe.signature.outputs, wanted.outputs);
  const std::optional<Moves> scalars = moves_between(recipe.signature.scalars, wanted.scalars);
  if (!inputs || !outputs || !scalars) return std::nullopt;
  const Moves words = moves_of_words(recipe.signature, wanted, *scalars);

  recipe.signature = wanted;
  move_items(recipe.inputs, *inputs);
  move_items(recipe.outputs, *outputs);
  if (!recipe.dynamics.parameters.empty()) {
    move_items(recipe.dynamics.inputs, *inputs);
    move_items(recipe.dynamics.outputs, *outputs);
  }
  for (Alias& alias : recipe.aliases) alias = {(*outputs)[alias.output], (*inputs)[alias.input], alias.is_exact};
  for (ir::Checks::Fit& fit : recipe.checks.fits) fit.scalar = (*scalars)[fit.scalar];
  for (StepReport& step : recipe.steps) {
    move_positions(step.inputs_read, *inputs);
    move_positions(step.outputs_written, *outputs);
  }
  for (Launch& launch : recipe.launches) {
    for (auto& [region, position, offset] : launch.arguments) {
      using Region = compiler::Location::Region;
      if (region == Region::input) position = (*inputs)[position];
      if (region == Region::output) position = (*outputs)[position];
      if (region == Region::scalar) position = words[position];
    }
  }
  return recipe;
}

}  // namespace ricci::runtime
