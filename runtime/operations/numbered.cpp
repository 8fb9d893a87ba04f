// The operations that name axes by number. They give the axes labels, which no message shows.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/operations.hpp"
#include "runtime/operations/statement.hpp"

namespace ricci {
namespace {

using operations::Labels;
using operations::Statement;
using operations::Term;
using operations::View;
using AxisList = std::vector<std::int64_t>;

/// A sum of products of some tensors, whose result has the axes that are not summed, in order.
class Contraction {
 public:
  explicit Contraction(const Tensor& a) { add("A", a); }

  Contraction(const Tensor& a, const Tensor& b, const AxisList& a_axes, const AxisList& b_axes) : Contraction(a) {
    add("B", b);
    if (a_axes.size() != b_axes.size()) {
      fail(ErrorKind::argument, "the lists of axes differ in length: {} for A but {} for B", a_axes.size(),
           b_axes.size());
    }
    for (std::size_t pair = 0; pair < a_axes.size(); ++pair) sum_over(a_axes[pair], b_axes[pair]);
  }

  /// An axis of the first tensor, and one of the last.
  void sum_over(std::int64_t first_axis, std::int64_t last_axis) {
    View& first = views_.front();
    View& last = views_.back();
    const std::string label = std::to_string(summed_.size());
    summed_.push_back(label);
    const std::int64_t first_extent = relabel(first, first_axis, label);
    const std::int64_t last_extent = relabel(last, last_axis, label);
    if (first_extent != last_extent) {
      fail(ErrorKind::shape, "axis {} of {} is summed with axis {} of {}, but their extents are {} and {}", first_axis,
           first.name, last_axis, last.name, first_extent, last_extent);
    }
  }

  Tensor run(const Options& options) const {
    const DType type = ir::promote(std::array{views_.front().tensor.dtype(), views_.back().tensor.dtype()});
    Tensor result = Tensor::empty(type, kept().second, views_.front().tensor.device(), options.stream);
    run_into(result, options);
    return result;
  }

  void run_into(const Tensor& result, const Options& options) const {
    const auto [labels, shape] = kept();
    if (result.shape() != shape) {
      fail(ErrorKind::shape, "the result has the shape [{}], but D has [{}]", fmt::join(shape, ","),
           fmt::join(result.shape(), ","));
    }
    Statement statement({"D", result, labels});
    Term terms = statement.read_to_reduce(views_.front());
    if (views_.size() > 1) terms = combine(ir::Function::multiply, terms, statement.read_to_reduce(views_.back()));
    statement.run(statement.reduce(ir::Function::add, terms), options);
  }

 private:
  void add(const std::string& name, const Tensor& tensor) {
    Labels labels(tensor.rank());
    for (std::size_t axis = 0; axis < labels.size(); ++axis) labels[axis] = fmt::format("{}{}", name, axis);
    views_.push_back({name, tensor, labels});
  }

  bool is_summed(const std::string& label) const { return std::ranges::count(summed_, label) > 0; }

  /// Returns the axis's extent.
  std::int64_t relabel(View& view, std::int64_t axis, const std::string& label) const {
    const std::int64_t rank = std::ssize(view.labels);
    if (axis < -rank || axis >= rank) fail(ErrorKind::shape, "{} has rank {}, so no axis {}", view.name, rank, axis);
    const auto index = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
    if (is_summed(view.labels[index])) fail(ErrorKind::argument, "axis {} of {} is named twice", index, view.name);
    view.labels[index] = label;
    return view.tensor.shape()[index];
  }

  std::pair<Labels, Shape> kept() const {
    Labels labels;
    Shape shape;
    for (const View& view : views_) {
      for (std::size_t axis = 0; axis < view.labels.size(); ++axis) {
        if (is_summed(view.labels[axis])) continue;
        labels.push_back(view.labels[axis]);
        shape.push_back(view.tensor.shape()[axis]);
      }
    }
    return {labels, shape};
  }

  std::vector<View> views_;
  Labels summed_;
};

Contraction by_count(const Tensor& a, const Tensor& b, std::int64_t count) {
  if (count < 0 || std::cmp_greater(count, std::min(a.rank(), b.rank()))) {
    fail(ErrorKind::shape, "cannot sum over {} axes: A has rank {} and B has rank {}", count, a.rank(), b.rank());
  }
  AxisList a_axes(count);
  AxisList b_axes(count);
  std::iota(a_axes.begin(), a_axes.end(), std::ssize(a.shape()) - count);
  std::iota(b_axes.begin(), b_axes.end(), 0);
  return {a, b, a_axes, b_axes};
}

}  // namespace

Tensor outer(const Tensor& a, const Tensor& b, const Options& options) { return tensordot(a, b, 0, options); }

Tensor trace(const Tensor& a, std::int64_t first_axis, std::int64_t second_axis, const Options& options) {
  Contraction contraction(a);
  contraction.sum_over(first_axis, second_axis);
  return contraction.run(options);
}

Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count, const Options& options) {
  return by_count(a, b, count).run(options);
}

Tensor tensordot(const Tensor& a, const Tensor& b, const AxisList& a_axes, const AxisList& b_axes,
                 const Options& options) {
  return Contraction(a, b, a_axes, b_axes).run(options);
}

void tensordot_into(const Tensor& a, const Tensor& b, std::int64_t count, const Tensor& d, const Options& options) {
  by_count(a, b, count).run_into(d, options);
}

void tensordot_into(const Tensor& a, const Tensor& b, const AxisList& a_axes, const AxisList& b_axes, const Tensor& d,
                    const Options& options) {
  Contraction(a, b, a_axes, b_axes).run_into(d, options);
}

}  // namespace ricci
