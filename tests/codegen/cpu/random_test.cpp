#include <algorithm>
#include <functional>
#include <numeric>

#include "compiler/ir/types.hpp"
#include "compiler/support/overloaded.hpp"
#include "tests/codegen/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace ricci::cpu::testing {
namespace {

template <class T>
T pick(Random& random, const std::vector<T>& choices) {
  return choices[random() % choices.size()];
}

/// A kernel of random shape, layouts and stages, with data so small that every sum is exact.
class RandomCase {
 public:
  explicit RandomCase(std::uint64_t seed) : random_(seed), type_(static_cast<DType>(seed % type_count)) {
    Shape extents;
    for (std::int64_t size = 1; extents.size() < seed / type_count % 6; size *= extents.back()) {
      const auto extent = pick<std::int64_t>(random_, {1, 2, 3, 5, 8, 13, 16, 37, 64, 71, 300});
      extents.push_back(size * extent > 500'000 ? 2 : extent);
    }
    kernel_ = kernel_over(extents);
    std::vector<ir::AxisId> reduced;
    for (ir::AxisId axis = 0; axis < extents.size(); ++axis) (random_() % 3 == 0 ? reduced : parallel_).push_back(axis);

    ir::Scalar value = reduced.empty() ? load({}) : stage(reduced, ir::Function::add, load(reduced));
    if (random_() % 3 == 0) {
      // A second stage, over some of the same axes, that reads the first.
      reduced.resize(reduced.size() / 2);
      value = stage(reduced, ir::Function::add, std::move(value));
    }
    if (random_() % 3 == 0) {
      const ir::Scalar product = add_stage(kernel_, reduced, ir::Function::multiply, load(reduced));
      value = ir::call(ir::Function::add, {std::move(value), product});
    }
    add_store(kernel_, layout(parallel_, type_), ir::cast(std::move(value), type_));
  }

  void check() {
    INFO(ir::to_string(kernel_));
    const Compiled compiled(kernel_);
    INFO(compiled.routine.schedule);
    std::vector<Bytes> memory;
    std::vector<void*> pointers;
    pointers.reserve(data_.size());
    for (const std::vector<Wide>& values : data_) {
      pointers.push_back(memory.emplace_back(encode(type_, values)).data());
    }
    compiled.run(pointers);

    // Elements that the store skips must keep their values, and a sample of the others must be right.
    std::vector<Wide> results = decode(type_, memory.back());
    const ir::Store& store = kernel_.stores[0];
    const std::uint64_t sample = 1 + static_cast<std::uint64_t>(ir::flops(kernel_)) / 20'000;
    std::vector<Wide> expected = data_.back();
    position_.resize(kernel_.axes.size());
    sweep(parallel_, [&] {
      const std::size_t offset = offset_of(store.access);
      expected[offset] = offset == 0 || random_() % sample == 0 ? output() : results[offset];
    });
    CHECK(std::ranges::mismatch(results, expected).in1 - results.begin() == std::ssize(results));
  }

 private:
  /// A new buffer's offsets: the axes in any order, some reversed and some with gaps.
  ir::Affine layout(std::vector<ir::AxisId> axes, DType type) {
    std::ranges::shuffle(axes, random_);
    ir::Affine offset{Strides(kernel_.axes.size())};
    std::int64_t size = 1;
    for (const ir::AxisId axis : axes) {
      offset.coefficients[axis] = size * pick<std::int64_t>(random_, {1, 1, 1, 1, 1, 1, 1, -1, -1, 2});
      const std::int64_t span = std::abs(offset.coefficients[axis]) * (kernel_.axes[axis].value - 1);
      if (offset.coefficients[axis] < 0) offset.constant += span;
      size += span;
    }
    std::vector<Wide> units{1, reference::convert(-1.0L, DType::i64, type)};
    if (type == DType::boolean) units[1] = 0;
    if (ir::class_of(type) == ir::TypeClass::complex) units.emplace_back(0, 1);
    std::ranges::generate(data_.emplace_back(size + 1), [&] { return pick(random_, units); });
    return offset;
  }

  /// A load that depends on most of the parallel axes and of `axes`.
  ir::Scalar load(std::vector<ir::AxisId> axes) {
    axes.insert(axes.end(), parallel_.begin(), parallel_.end());
    std::erase_if(axes, [&](ir::AxisId) { return random_() % 4 == 0; });
    return ir::cast(add_load(kernel_, type_, layout(axes, type_)), ir::arithmetic_type(type_));
  }

  ir::Scalar stage(const std::vector<ir::AxisId>& axes, ir::Function combiner, ir::Scalar factor) {
    return add_stage(kernel_, axes, combiner, ir::call(ir::Function::multiply, {std::move(factor), load(axes)}));
  }

  void sweep(std::span<const ir::AxisId> axes, const std::function<void()>& visit) {
    if (axes.empty()) {
      visit();
      return;
    }
    for (std::int64_t& index = position_[axes[0]] = 0; index < kernel_.axes[axes[0]].value; ++index) {
      sweep(axes.subspan(1), visit);
    }
  }

  std::size_t offset_of(const ir::Access& access) const {
    return std::inner_product(position_.begin(), position_.end(), access.offset.coefficients.begin(),
                              access.offset.constant);
  }

  static Wide combine(ir::Function function, DType type, Wide left, Wide right) {
    const bool adds = function == ir::Function::add;
    if (type >= DType::f16) return adds ? left + right : left * right;
    const auto bits = [&](Wide value) {
      return static_cast<std::uint64_t>(reference::convert(value, type, DType::u64).real());
    };
    const std::uint64_t wrapped = adds ? bits(left) + bits(right) : bits(left) * bits(right);
    return reference::convert(static_cast<long double>(wrapped), DType::u64, type);
  }

  Wide evaluate(const ir::Scalar& scalar) const {
    const Overloaded visitor{
        [](const ir::Constant& node) { return std::visit([](auto value) { return Wide(value); }, node.value); },
        [&](const ir::Loaded& node) { return data_[node.load][offset_of(kernel_.loads[node.load])]; },
        [&](const ir::Reduced& node) { return totals_[node.stage]; },
        [](const auto&) -> Wide { throw std::logic_error("the kernels have only plain loads"); },
        [&](const ir::Call& node) {
          const Wide first = evaluate(node.arguments[0]);
          if (node.function == ir::Function::cast) {
            return reference::convert(first, node.arguments[0].type, scalar.type);
          }
          return combine(node.function, scalar.type, first, evaluate(node.arguments[1]));
        }};
    return std::visit(visitor, scalar.node);
  }

  Wide output() {
    totals_.clear();
    for (const ir::Stage& each : kernel_.stages) {
      Wide total = evaluate(ir::identity(each.combiner, each.body.type));
      sweep(each.axes, [&] { total = combine(each.combiner, each.body.type, total, evaluate(each.body)); });
      totals_.push_back(total);
    }
    return evaluate(kernel_.stores[0].value);
  }

  Random random_;
  DType type_;
  ir::Kernel kernel_;
  std::vector<ir::AxisId> parallel_;
  std::vector<std::vector<Wide>> data_;  ///< For each buffer.
  std::vector<std::int64_t> position_;
  std::vector<Wide> totals_;
};

TEST_CASE("random kernels of several stages are right on the CPU", "[cpu]") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    RandomCase(seed).check();
  }
}

}  // namespace
}  // namespace ricci::cpu::testing
