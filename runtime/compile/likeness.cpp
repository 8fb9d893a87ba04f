#include "runtime/compile/likeness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/frontend/interface.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"

namespace ricci::runtime {
namespace {

/// The characters of the longer text that are left between what the two start and end with.
std::size_t text_distance(std::string_view first, std::string_view second) {
  const auto [rest, other] = std::ranges::mismatch(first, second);
  first = {rest, first.end()};
  second = {other, second.end()};
  const auto ending =
      std::ranges::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).in1 - first.rbegin();
  return std::max(first.size(), second.size()) - ending;
}

class Comparer {
 public:
  Comparer(const StoredProblem& stored, const Problem& problem)
      : stored_(stored), entry_(stored.get()), problem_(problem) {}

  Likeness run() && {
    compare_targets();
    compare_options();
    const Signature& own = entry_.signature;
    const Signature& asked = problem_.signature;
    if (entry_.inputs.size() != problem_.inputs.size() || !std::ranges::is_permutation(own.inputs, asked.inputs) ||
        !std::ranges::is_permutation(own.outputs, asked.outputs)) {
      object("its inputs or its outputs are other ones");
      return std::move(likeness_);
    }
    if (!std::ranges::is_permutation(own.scalars, asked.scalars)) {
      object("a number is of another kind, or has another value in a subscript or a bound");
    }
    for (std::size_t input = 0; input < problem_.inputs.size(); ++input) {
      compare_specs(entry_.inputs[place_of(own.inputs, asked.inputs, input)], problem_.inputs[input],
                    asked.input(input));
    }
    for (std::size_t output = 0; output < problem_.outputs.size(); ++output) {
      const std::size_t place = place_of(own.outputs, asked.outputs, output);
      if (place < entry_.outputs.size()) {
        compare_specs(entry_.outputs[place], problem_.outputs[output], asked.output(output));
      }
    }
    return std::move(likeness_);
  }

 private:
  static std::size_t place_of(const std::vector<std::string>& own, const std::vector<std::string>& asked,
                              std::size_t index) {
    return asked.empty() ? index : std::ranges::find(own, asked[index]) - own.begin();
  }

  template <class... Arguments>
  void object(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (likeness_.distance.obstacles++ == 0) {
      likeness_.obstacle = fmt::format(format, std::forward<Arguments>(arguments)...);
    }
  }

  void compare_targets() {
    const Backend& backend = backend_for(problem_.target);
    const std::vector<std::string> targets = backend.stored_targets(problem_.target);
    likeness_.distance.target = std::ranges::find(targets, entry_.target) - targets.begin();
    if (likeness_.distance.target == targets.size() || stored_.format != backend.binary_format()) {
      object("it is for {}, and this needs {}", entry_.target, fmt::join(targets, " or "));
    }
  }

  /// An option that the problem leaves open may have any value.
  void compare_options() {
    const SearchOptions& asked = problem_.search;
    const SearchOptions& own = entry_.search;
    const auto differs = [&](std::string_view option, bool holds) {
      if (holds) object("its option {} differs", option);
    };
    differs("precision", entry_.precision != problem_.precision);
    differs("dtype", entry_.dtype != problem_.dtype);
    differs("order", problem_.order != nullptr && (entry_.order == nullptr || *entry_.order != *problem_.order));
    differs("search",
            (asked.seed != 0 || asked.steps || asked.seconds) &&
                std::tie(asked.seed, asked.steps, asked.seconds) != std::tie(own.seed, own.steps, own.seconds));
    differs("tune", problem_.tuned_on && problem_.tuned_on->name() != stored_.card);
  }

  /// The strides of a dynamic entry, and the axes that must be equal, are left to its plan.
  void compare_specs(const Spec& own, const Spec& asked, const std::string& name) {
    const auto differs = [&](std::string_view how) {
      object("{} differs in its {}: it is {}, but the entry has {}", name, how, to_string(asked), to_string(own));
    };
    Distance& distance = likeness_.distance;
    if (own.dtype != asked.dtype) differs("type");
    if (own.shape.size() != asked.shape.size()) {
      differs("rank");
      return;
    }
    const bool is_covered = asked.dynamic.empty() && !own.dynamic.empty();
    Shape shape = own.shape;
    for (const auto& [axis, multiple] : is_covered ? own.dynamic : std::vector<DynamicAxis>()) {
      if (asked.shape[axis] % multiple == 0) shape[axis] = asked.shape[axis];
      distance.spare_alignment -= multiple;
    }
    if (shape != asked.shape || (!is_covered && own.dynamic != asked.dynamic)) {
      differs("shape");
    } else if (!is_covered && own.strides != asked.strides) {
      differs("strides");
    }
    if (own.alignment > asked.alignment) differs("alignment");
    if (own.nonzeros != asked.nonzeros) object("{} differs in its constant values", name);

    distance.dynamic_extents += own.dynamic.size();
    distance.spare_alignment += static_cast<std::int64_t>(asked.alignment / own.alignment);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      distance.extents +=
          std::abs(std::log(static_cast<double>(own.shape[axis] + 1) / static_cast<double>(asked.shape[axis] + 1)));
    }
  }

  const StoredProblem& stored_;
  const Problem& entry_;
  const Problem& problem_;
  Likeness likeness_;
};

}  // namespace

StoredProblem::StoredProblem(std::string stored_key) : key(std::move(stored_key)) {
  StoredKey read = read_stored_key(key);
  read.entry.options.tune = false;  // That would look for the card.
  with_problem(read.entry, read.target,
               [&](const Problem& own) { problem = std::make_shared<const OwnedProblem>(own); });
  spelling = compiler::bare_spelling(get().expression);
  format = std::move(read.format);
  card = std::move(read.card);
}

Likeness compare(const StoredProblem& stored, const Problem& problem, std::string_view spelling) {
  if (stored.spelling != spelling) return {{.text = text_distance(stored.spelling, spelling)}, "its text differs"};
  return Comparer(stored, problem).run();
}

}  // namespace ricci::runtime
