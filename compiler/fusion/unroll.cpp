// The terms of one result are nested as in Horner's scheme, with the factor that has the fewest values outermost. So
// each term costs about one multiply-add, and few values are alive at a time. If the results together have only a few
// products of their last two factors, they share those instead.
#include "compiler/fusion/unroll.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "compiler/ir/rewrite.hpp"
#include "compiler/ir/types.hpp"

namespace ricci::fusion {
namespace {

using ir::Function;
using ir::Scalar;

/// They stay in registers.
constexpr std::size_t most_shared_products = 64;

/// Positions on some axes.
using Point = std::map<ir::AxisId, std::int64_t>;

Point restricted(Point point, const ir::AxisSet& axes) {
  std::erase_if(point, [&](const auto& entry) { return !axes.contains(entry.first); });
  return point;
}

Scalar literal(const Nonzero& element, DType type) {
  if (!ir::is_inexact(type)) return {type, ir::Constant{static_cast<std::int64_t>(element.real)}};
  return {type, ir::Constant{std::complex(element.real, element.imaginary)}};
}

/// Nothing if the load never reads that element.
std::optional<Point> point_of(const ir::ConstantFactor& constant, std::int64_t position,
                              std::span<const ir::Axis> axes) {
  Point point;
  for (std::size_t axis = constant.load.subscripts.size(); axis-- > 0; position /= constant.spec->shape[axis]) {
    const std::int64_t own = position % constant.spec->shape[axis];
    const ir::Subscript& subscript = constant.load.subscripts[axis];
    const std::optional<ir::AxisId> along = bare_axis(subscript);
    if (along && own >= axes[*along].extent.value) return std::nullopt;
    if ((along ? point.try_emplace(*along, own).first->second : subscript.constant) != own) return std::nullopt;
  }
  return point;
}

/// `sum + a * b`, where there may be no sum yet.
Scalar add_product(std::optional<Scalar> sum, Scalar a, Scalar b) {
  if (a == ir::constant(1, a.type)) return sum ? ir::call(Function::add, {std::move(*sum), std::move(b)}) : b;
  if (sum && a.type != DType::boolean) return ir::call(Function::fma, {std::move(a), std::move(b), std::move(*sum)});
  Scalar product = ir::call(Function::multiply, {std::move(a), std::move(b)});
  return sum ? ir::call(Function::add, {std::move(*sum), std::move(product)}) : product;
}

class Unroller {
 public:
  Unroller(const ir::Program& program, const ir::Group& group, std::size_t reduction,
           const ir::ConstantFactor& constant)
      : program_(program),
        source_(group),
        sum_(reduction),
        constant_(constant),
        made_{.axes = group.axes, .members = group.members} {
    const ir::Reduce& sum = group.reductions[reduction];
    kept_ = ir::apart_from(constant.axes, ir::set_of(sum.axes));
    const ir::Definition holder{.axes = group.axes, .loads = group.loads};
    for (const Scalar& factor : factors_of(sum.body)) {
      factors_.push_back(
          {factor,
           ir::apart_from(constant.axes, ir::apart_from(constant.axes, ir::set_of(varying_axes(holder, factor))))});
    }
    for (const Nonzero& element : constant.nonzeros()) {
      if (const std::optional<Point> point = point_of(constant, element.position, group.axes)) add_term(*point);
    }
    for (const auto& [result, terms] : terms_) count_products(terms);
  }

  ir::Group run() && {
    Point point;
    store_each(point, kept_.begin());
    return compact(made_);
  }

 private:
  struct Factor {
    Scalar general{};
    ir::AxisSet axes{};                     ///< Those of the constant that it varies along.
    std::map<Point, std::size_t> values{};  ///< Its places in `values_`.
  };

  /// A coefficient times some of `values_`.
  struct Term {
    Scalar coefficient{};
    std::vector<std::size_t> values{};
  };

  using Terms = std::vector<Term>;

  std::vector<ir::Subscript> images_at(const Point& point) const {
    std::vector<ir::Subscript> images(source_.axes.size());
    for (ir::AxisId axis = 0; axis < images.size(); ++axis) {
      images[axis] = point.contains(axis) ? ir::Subscript{.constant = point.at(axis)} : ir::Subscript{{{axis}}};
    }
    return images;
  }

  /// The element of a constant, if a load has no axis left.
  std::optional<Scalar> known_element(const ir::Load& load) const {
    const Spec* spec = known_values(program_.tensors[load.tensor]);
    if (spec == nullptr || !varying_axes(load).empty()) return std::nullopt;
    std::int64_t position = 0;
    for (std::size_t axis = 0; axis < load.subscripts.size(); ++axis) {
      position = position * spec->shape[axis] + load.subscripts[axis].constant;
    }
    const auto found = std::ranges::lower_bound(*spec->nonzeros, position, {}, &Nonzero::position);
    const bool is_there = found != spec->nonzeros->end() && found->position == position;
    return cast(literal(is_there ? *found : Nonzero{}, ir::arithmetic_type(spec->dtype)), spec->dtype);
  }

  Scalar at(const Scalar& scalar, const Point& point) {
    const std::vector<ir::Subscript> images = images_at(point);
    return substitute(scalar, [&](const Scalar& leaf) -> Scalar {
      if (const auto* reduced = std::get_if<ir::Reduced>(&leaf.node)) return total_at(reduced->reduction, point);
      const std::optional<std::size_t> index = load_of(leaf);
      if (!index) {
        const ir::Subscript position = compose(std::get<ir::Position>(leaf.node).subscript, images);
        return position.terms.empty() ? ir::constant(position.constant, leaf.type)
                                      : Scalar{leaf.type, ir::Position{position}};
      }
      ir::Load load = compose(source_.loads[*index], images);
      std::optional<Scalar> known = std::holds_alternative<ir::Loaded>(leaf.node) ? known_element(load) : std::nullopt;
      return known ? std::move(*known) : with_load(leaf, add_load(made_.loads, std::move(load)));
    });
  }

  void add_term(const Point& point) {
    const DType type = source_.reductions[sum_].body.type;
    Term term{ir::constant(1, type)};
    for (Factor& factor : factors_) {
      const auto [entry, is_new] = factor.values.try_emplace(restricted(point, factor.axes), values_.size());
      if (is_new) values_.push_back(at(factor.general, point));
      const Scalar& value = values_[entry->second];
      const Scalar& bare = without_casts(value);
      if (bare == ir::constant(0, bare.type)) return;
      if (&factor != &factors_[constant_.factor]) {
        term.values.push_back(entry->second);
      } else if (bare != ir::constant(1, bare.type)) {
        term.coefficient = value;
      }
    }
    terms_[restricted(point, kept_)].push_back(std::move(term));
  }

  /// The terms by their value of the factor that has the fewest, which they lose.
  static std::map<std::size_t, Terms> nested(const Terms& terms) {
    const auto count_values = [&](std::size_t place) {
      std::set<std::size_t> values;
      for (const Term& term : terms) values.insert(term.values[place]);
      return values.size();
    };
    const std::size_t outer =
        std::ranges::min(std::views::iota(std::size_t{0}, terms.front().values.size()), {}, count_values);
    std::map<std::size_t, Terms> groups;
    for (const Term& term : terms) {
      std::vector<std::size_t>& values = groups[term.values[outer]].emplace_back(term).values;
      values.erase(values.begin() + static_cast<std::ptrdiff_t>(outer));
    }
    return groups;
  }

  void count_products(const Terms& terms) {
    if (terms.front().values.size() < 2) return;
    const std::map<std::size_t, Terms> groups = nested(terms);
    if (terms.front().values.size() > 2) {
      for (const Terms& group : std::views::values(groups)) count_products(group);
      return;
    }
    nested_products_ += groups.size();
    for (const Term& term : terms) shared_products_.insert(term.values);
  }

  Scalar sum_of(const Terms& terms) const {
    const std::size_t count = terms.front().values.size();
    const bool shares = shared_products_.size() <= std::min(most_shared_products, nested_products_);
    std::optional<Scalar> sum;
    if (count > (shares ? 2 : 1)) {
      for (const auto& [value, group] : nested(terms)) sum = add_product(std::move(sum), values_[value], sum_of(group));
      return std::move(sum).value();
    }
    for (const Term& term : terms) {
      std::vector<Scalar> factors(count);
      std::ranges::transform(term.values, factors.begin(), [&](std::size_t value) { return values_[value]; });
      sum = add_product(std::move(sum), term.coefficient,
                        count == 0 ? ir::constant(1, term.coefficient.type) : ir::product_of(factors));
    }
    return std::move(sum).value();
  }

  Scalar total_at(std::size_t reduction, const Point& point) {
    ir::Reduce made = source_.reductions[reduction];
    if (reduction == sum_) {
      const auto terms = terms_.find(restricted(point, kept_));
      if (terms == terms_.end()) return ir::constant(0, made.body.type);
      made.body = sum_of(terms->second);
      made.numerics.drops_zeros = false;
      std::erase_if(made.axes, [&](ir::AxisId axis) { return constant_.axes.contains(axis); });
      if (made.axes.empty()) return fenced(std::move(made.body));
    } else {
      made.body = at(made.body, point);
    }
    const DType type = made.body.type;
    made_.reductions.push_back(std::move(made));
    return {type, ir::Reduced{made_.reductions.size() - 1}};
  }

  void store_each(Point& point, ir::AxisSet::const_iterator axis) {
    if (axis == kept_.end()) {
      const auto& [element, value] = source_.stores.front();
      Scalar own = at(value, point);
      made_.stores.push_back({compose(element, images_at(point)), std::move(own)});
      return;
    }
    for (std::int64_t position = 0; position < source_.axes[*axis].extent.value; ++position) {
      point[*axis] = position;
      store_each(point, std::next(axis));
    }
  }

  const ir::Program& program_;
  const ir::Group& source_;
  std::size_t sum_;
  const ir::ConstantFactor& constant_;
  ir::Group made_;
  ir::AxisSet kept_;  ///< The constant's axes that are not summed.
  std::vector<Factor> factors_;
  std::vector<Scalar> values_;
  std::map<Point, Terms> terms_;  ///< Of each result that has any.
  std::set<std::vector<std::size_t>> shared_products_;
  std::size_t nested_products_ = 0;
};

}  // namespace

ir::Group unroll(const ir::Program& program, const ir::Group& group, std::size_t reduction,
                 const ir::ConstantFactor& constant) {
  return Unroller(program, group, reduction, constant).run();
}

}  // namespace ricci::fusion
