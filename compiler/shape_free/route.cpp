#include "compiler/shape_free/route.hpp"

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <utility>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/arithmetic.hpp"

namespace ricci::shape_free {
namespace {

/// Detours are not looked for unless the way so far takes this many times the ideal.
constexpr double least_slack = 1.5;

/// In seconds. Pricing one takes a good part of that.
constexpr double least_detour_gain = 1e-5;

constexpr std::int64_t least_terms_each = 64;
constexpr std::int64_t most_parts = 4096;

/// A bit for each tensor that goes through scratch memory.
using Staged = std::bitset<3>;

/// The part that a digit plays in a product.
enum class Group : std::uint8_t { k, n, m, batch };

Group group_of(const Digit& digit) {
  if (digit.is_summed) return Group::k;
  if (digit.strides[right] == 0) return Group::m;
  return digit.strides[left] == 0 ? Group::n : Group::batch;
}

/// Puts each group's digits in the order of a tensor that has them, and if possible of one that stays where it is.
void order_groups(Work& work, Staged staged) {
  const std::size_t larger = work.larger_factor();
  const std::size_t smaller = left + right - larger;
  const auto unless_staged = [&](std::size_t tensor, std::size_t other) {
    return staged[tensor] && !staged[other] ? other : tensor;
  };
  const std::array leaders = {unless_staged(larger, smaller), unless_staged(right, result), unless_staged(left, result),
                              unless_staged(larger, smaller)};
  std::ranges::stable_sort(work.digits, {}, [&](const Digit& digit) {
    const Group group = group_of(digit);
    return std::pair(group, std::abs(digit.strides[leaders.at(static_cast<std::size_t>(group))]));
  });
}

/// Those of a batch of matrices, whose rows are aligned and run along the group that the tensor's own do. The last
/// entry is the number of elements.
std::vector<std::int64_t> matrix_strides(const Work& work, std::size_t tensor, DType type) {
  std::pair<std::int64_t, Group> fastest(INT64_MAX, Group::k);
  for (const Digit& digit : work.digits) {
    if (digit.strides[tensor] == 0 || group_of(digit) == Group::batch) continue;
    fastest = std::min(fastest, {std::abs(digit.strides[tensor]), group_of(digit)});
  }

  std::vector<std::int64_t> strides(work.digits.size());
  std::int64_t size = 1;
  for (const bool is_in_row : {true, false}) {
    for (std::size_t index = 0; index < work.digits.size(); ++index) {
      const Digit& digit = work.digits[index];
      if (digit.strides[tensor] == 0 || (group_of(digit) == fastest.second) != is_in_row) continue;
      strides[index] = std::exchange(size, size * digit.extent);
    }
    if (size > 8) size = round_up(size, 16 / static_cast<std::int64_t>(size_of(type)));
  }
  strides.push_back(size);
  return strides;
}

/// A length that cuts an extent into about so many parts: one that divides it if any is near.
std::int64_t part_length(std::int64_t extent, std::int64_t parts) {
  for (std::int64_t count = parts; count > parts / 2 && count > parts - 32; --count) {
    if (extent % (8 * count) == 0) return extent / count;
  }
  const std::int64_t length = divide_up(extent, parts);
  return length < least_terms_each ? length : round_up(length, least_terms_each);
}

class Router {
 public:
  Router(const Catalog& catalog, std::int64_t scratch_limit) : catalog_(catalog), scratch_limit_(scratch_limit) {}

  Route best_route(const Work& work) const {
    const auto [types, needed] = types_for(work);
    Route best = through_scratch(work, needed, types, true);
    if (work.operation != Operation::product || best.seconds < least_detour_gain) return best;

    const double ideal = ideal_seconds(work, catalog_);
    for (unsigned bits = 1; bits < 8 && best.seconds > least_slack * ideal; ++bits) {
      const Staged staged(bits);
      if (staged == needed || (staged & needed) != needed ||
          ideal + least_copy_seconds(work, staged) + least_detour_gain >= best.seconds) {
        continue;
      }
      Route route = through_scratch(work, staged, types, true);
      if (route.seconds < best.seconds) best = std::move(route);
    }
    return best;
  }

 private:
  using Types = std::array<DType, 3>;

  /// The types that a kernel takes the tensors in, and which of them must be converted.
  std::pair<Types, Staged> types_for(const Work& work) const {
    Types types = {work.tensors[left].type, work.tensors[right].type, work.tensors[result].type};
    if (work.operation == Operation::copy || work.operation == Operation::clear) return {types, {}};

    DType input = work.has(right) ? ir::promote(std::span(types).first(2)) : types[left];
    if (catalog_.of_kind(work.operation, input, input).empty()) input = ir::arithmetic_type(input);
    const bool stores_directly = !catalog_.of_kind(work.operation, input, types[result]).empty();
    types = {input, input, stores_directly ? types[result] : ir::arithmetic_type(input)};

    Staged needed;
    for (const std::size_t tensor : {left, right, result}) {
      needed[tensor] = work.has(tensor) && types[tensor] != work.tensors[tensor].type;
    }
    return {types, needed};
  }

  double least_copy_seconds(const Work& work, Staged staged) const {
    double seconds = 0;
    for (const std::size_t tensor : {left, right, result}) {
      if (staged[tensor]) {
        seconds += catalog_.machine.launch_seconds + 2 * work.bytes(tensor) / catalog_.machine.bytes_per_second;
      }
    }
    return seconds;
  }

  Operand take_scratch(Route& route, DType type, std::int64_t elements) const {
    const Operand scratch{{.tensor = in_scratch, .offset = route.scratch_bytes}, type};
    const std::int64_t bytes = elements * static_cast<std::int64_t>(size_of(type));
    if (bytes > scratch_limit_ - route.scratch_bytes) {
      route.seconds = INFINITY;
    } else {
      route.scratch_bytes += round_up(bytes, compiler::workspace_alignment);
    }
    return scratch;
  }

  void add(Route& route, Work work) const {
    tidy(work);
    const Choice choice = choose_form(work, catalog_);
    route.seconds += choice.seconds;
    route.legs.push_back({std::move(work), choice});
  }

  /// Moves one of the work's tensors to scratch memory, and returns the copy between its two places.
  Work stage(Route& route, Work& work, std::size_t tensor, DType type) const {
    const std::vector<std::int64_t> strides = matrix_strides(work, tensor, type);
    const std::size_t own = tensor == result ? result : left;
    const std::size_t other = left + result - own;

    Work copy{.operation = Operation::copy};
    copy.tensors[own] = work.tensors[tensor];
    copy.tensors[other] = work.tensors[tensor] = take_scratch(route, type, strides.back());
    for (std::size_t index = 0; index < work.digits.size(); ++index) {
      if (strides[index] == 0) continue;
      Digit& digit = copy.digits.emplace_back(Digit{work.digits[index].extent});
      digit.strides[own] = std::exchange(work.digits[index].strides[tensor], strides[index]);
      digit.strides[other] = strides[index];
    }
    return copy;
  }

  Route through_scratch(Work work, Staged staged, const Types& types, bool may_split, Route route = {}) const {
    if (staged.any()) order_groups(work, staged);
    for (const std::size_t factor : {left, right}) {
      if (staged[factor]) add(route, stage(route, work, factor, types[factor]));
    }
    std::optional<Work> last;
    if (staged[result]) last = stage(route, work, result, types[result]);

    add(route, std::move(work));
    if (may_split) split_last(route);
    if (last) add(route, std::move(*last));
    return route;
  }

  /// Cuts the sum of the route's last launch into parts, if that is faster.
  void split_last(Route& route) const {
    const Route::Leg& last = route.legs.back();
    if (!std::isfinite(route.seconds) ||
        last.choice.seconds < 4 * (catalog_.machine.launch_seconds + catalog_.machine.wake_seconds)) {
      return;
    }
    const double terms = last.work.positions() / last.work.elements(result);
    if (terms < 4 * least_terms_each || last.choice.seconds < least_slack * ideal_seconds(last.work, catalog_)) return;

    const Work whole = last.work;
    Route before = route;
    before.seconds -= last.choice.seconds;
    before.legs.pop_back();
    for (std::int64_t parts = 2; parts <= most_parts && static_cast<double>(parts * least_terms_each) <= terms;
         parts *= parts < 8 ? 2 : 4) {
      Route split = in_parts(before, whole, parts);
      if (split.seconds < route.seconds) {
        route = std::move(split);
      } else if (parts >= 8 && split.seconds > least_slack * route.seconds) {
        break;
      }
    }
  }

  /// The slowest digits of the sum become those of a batch, whose results are then summed. If the last of them is cut
  /// unevenly, what is left of it has a launch of its own.
  Route in_parts(Route route, Work work, std::int64_t parts) const {
    Work total{.operation = Operation::sum};
    total.tensors[result] = work.tensors[result];
    std::int64_t size = 1;
    const auto keep = [&](Digit& digit, std::int64_t extent) {
      total.digits.push_back({extent, {size, 0, digit.strides[result]}, digit.is_summed});
      digit.is_summed = false;
      digit.strides[result] = std::exchange(size, size * extent);
    };
    for (Digit& digit : work.digits) {
      if (!digit.is_summed) keep(digit, digit.extent);
    }
    auto cut = work.digits.rbegin();
    for (; cut->extent <= parts; ++cut) {
      keep(*cut, cut->extent);
      parts /= cut->extent;
    }

    const Digit whole = *cut;
    const std::int64_t length = part_length(whole.extent, parts);
    Digit part{whole.extent / length, {whole.strides[left] * length, whole.strides[right] * length}, true};
    if (length < whole.extent) keep(part, divide_up(whole.extent, length));
    const DType type = ir::arithmetic_type(work.tensors[left].type);
    total.tensors[left] = work.tensors[result] = take_scratch(route, type, size);

    cut->extent = std::min(length, whole.extent);
    Work rest = work;
    rest.digits[work.digits.rend() - cut - 1].extent = whole.extent % length;
    if (part.extent > 1) work.digits.push_back(part);
    add(route, std::move(work));
    if (length < whole.extent && whole.extent % length > 0) add(route, moved(std::move(rest), part));

    const auto [types, needed] = types_for(total);
    return through_scratch(std::move(total), needed, types, false, std::move(route));
  }

  /// The work as it is just past the end of a digit.
  static Work moved(Work work, const Digit& digit) {
    for (const std::size_t tensor : {left, right, result}) {
      Operand& operand = work.tensors[tensor];
      const std::int64_t bytes =
          digit.extent * digit.strides[tensor] * static_cast<std::int64_t>(size_of(operand.type));
      operand.location.offset += bytes;
      operand.alignment = static_cast<std::int64_t>(ir::alignment_after(operand.alignment, bytes));
    }
    std::erase_if(work.digits, [](const Digit& each) { return each.extent == 1; });
    return work;
  }

  const Catalog& catalog_;
  std::int64_t scratch_limit_;
};

}  // namespace

Route find_route(const Work& work, const Catalog& catalog, std::int64_t scratch_limit) {
  return Router(catalog, scratch_limit).best_route(work);
}

}  // namespace ricci::shape_free
