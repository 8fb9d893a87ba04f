#include "compiler/analysis/dag.hpp"
#include "tests/codegen/cpu/random_kernel.hpp"

namespace ricci::cpu::testing {
namespace {

Shape random_extents(RandomKernel& source, std::size_t rank, std::int64_t most_positions) {
  Shape extents;
  for (std::int64_t size = 1; extents.size() < rank; size *= extents.back()) {
    const auto extent = source.pick<std::int64_t>({1, 2, 3, 5, 8, 13, 16, 37, 64, 71, 300});
    extents.push_back(size * extent > most_positions ? 2 : extent);
  }
  return extents;
}

/// Sums of products, large enough to be tiled, in any type.
class Contraction : RandomKernel {
 public:
  explicit Contraction(std::uint64_t seed) : RandomKernel(seed), type_(static_cast<DType>(seed % type_count)) {
    kernel = kernel_over(random_extents(*this, seed / type_count % 6, 500'000));
    AxisList reduced;
    for (ir::AxisId axis = 0; axis < kernel.axes.size(); ++axis) (one_in(3) ? reduced : parallel_).push_back(axis);

    ir::Scalar value = reduced.empty() ? load({}) : sum(reduced, load(reduced));
    if (one_in(3)) {
      // A second reduction, over some of the same axes, that reads the first.
      reduced.resize(reduced.size() / 2);
      value = sum(reduced, std::move(value));
    }
    if (one_in(3)) {
      value = ir::call(ir::Function::add,
                       {std::move(value), add_reduction(kernel, reduced, ir::Function::multiply, load(reduced))});
    }
    add_store(kernel, layout(parallel_, type_), ir::cast(std::move(value), type_));
  }

  using RandomKernel::odd_settings;

  std::string check_sample(const Settings& settings) {
    return check(settings, 1 + static_cast<std::uint64_t>(ir::flops(kernel)) / 20'000);
  }

 private:
  /// A load that depends on most of the parallel axes and of `axes`.
  ir::Scalar load(AxisList axes) {
    axes.insert(axes.end(), parallel_.begin(), parallel_.end());
    std::erase_if(axes, [&](ir::AxisId) { return one_in(4); });
    return ir::cast(add_load(kernel, type_, layout(axes, type_)), ir::arithmetic_type(type_));
  }

  ir::Scalar sum(const AxisList& axes, ir::Scalar factor) {
    return add_reduction(kernel, axes, ir::Function::add,
                         ir::call(ir::Function::multiply, {std::move(factor), load(axes)}));
  }

  DType type_;
  AxisList parallel_;
};

/// Any reductions, nested or not, under stores over different axes, with every kind of node and buffer.
class Fusion : RandomKernel {
 public:
  /// If it must suit cache tiles, it has one store, of at most one reduction and those nested in it.
  Fusion(std::uint64_t seed, bool suits_boxes)
      : RandomKernel(seed), stored_(static_cast<DType>(seed % type_count)), type_(ir::arithmetic_type(stored_)) {
    kernel = kernel_over(random_extents(*this, 1 + seed / type_count % 4, 5'000));
    all_.resize(kernel.axes.size());
    std::iota(all_.begin(), all_.end(), 0);
    add_buffer(kernel, DType::u32, {});
    kernel.buffers[0].kind = ir::Buffer::Kind::fault;
    data.push_back({0});
    if (suits_boxes) {
      store_one_sum();
      return;
    }
    do {
      const AxisList axes = some_of(all_);
      store(axes, one_in(3) ? reduction(axes, 3) : expression(axes, 3));
    } while (kernel.stores.size() < 3 && one_in(2));
  }

  using RandomKernel::check;
  using RandomKernel::odd_settings;

 private:
  AxisList some_of(AxisList axes) {
    std::erase_if(axes, [&](ir::AxisId) { return one_in(4); });
    return axes;
  }

  void store_one_sum() {
    most_reductions_ = 0;
    std::array<AxisList, 3> roles;  // Parallel, the outer reduction's, and the inner one's.
    for (const ir::AxisId axis : all_) roles.at(pick<std::size_t>({0, 0, 0, 1, 1, 2})).push_back(axis);
    const auto term = [&](const AxisList& axes) {
      return ir::call(ir::Function::multiply, {expression(axes, 1), whole_load(axes)});
    };
    AxisList outer = roles[0];
    outer.insert(outer.end(), roles[1].begin(), roles[1].end());
    std::ranges::sort(outer);
    ir::Scalar value = term(outer);
    if (!roles[2].empty()) {
      value =
          ir::call(ir::Function::add, {value, small(add_reduction(kernel, roles[2], ir::Function::add, term(all_)))});
    }
    const bool takes_max = one_in(3) && ir::signature_of(ir::Function::max).domain.contains(type_);
    if (!roles[1].empty()) {
      value = add_reduction(kernel, roles[1], takes_max ? ir::Function::max : ir::Function::add, value);
    }
    store(roles[0], ir::call(ir::Function::add, {value, leaf(roles[0])}));
  }

  void store(const AxisList& axes, ir::Scalar value) {
    for (const ir::Scalar& old : replaced_) {
      if (std::ranges::includes(axes, ir::varying_axes(kernel, old))) value = ir::call(ir::Function::add, {value, old});
    }
    const ir::Affine offset = layout(axes, stored_);
    const ir::Access access = add_buffer(kernel, stored_, offset);
    if (one_in(3)) {
      data.push_back(data.back());
      value = ir::call(ir::Function::add,
                       {value, replaced_.emplace_back(ir::cast(add_load(kernel, stored_, offset), type_))});
      kernel.buffers[access.buffer].kind = kernel.buffers.back().kind = ir::Buffer::Kind::in_place;
      in_place[kernel.buffers.size() - 1] = access.buffer;
    }
    kernel.stores.push_back({access, ir::cast(value, stored_)});
  }

  /// Varies along none but `axes`, and is at most 2^(2^depth) in size. Now and then it is one that was made before.
  ir::Scalar expression(const AxisList& axes, int depth) {
    if (!made_[depth].empty() && one_in(2)) {
      ir::Scalar again = pick(made_[depth]);
      if (std::ranges::includes(axes, ir::varying_axes(kernel, again))) return again;
    }
    ir::Scalar made = depth == 0 ? leaf(axes) : branch(axes, depth);
    return made_[depth].emplace_back(std::move(made));
  }

  ir::Scalar branch(const AxisList& axes, int depth) {
    if (kernel.reductions.size() < most_reductions_ && one_in(2)) return small(reduction(axes, depth));
    return ir::call(pick<ir::Function>({ir::Function::add, ir::Function::multiply}),
                    {expression(axes, depth - 1), expression(axes, depth - 1)});
  }

  ir::Scalar reduction(const AxisList& axes, int depth) {
    AxisList reduced;
    AxisList inner;
    for (const ir::AxisId axis : all_) {
      const bool is_outer = std::ranges::count(axes, axis) > 0;
      const bool is_reduced = one_in(is_outer ? 4 : 2);
      if (is_reduced) reduced.push_back(axis);
      if (is_reduced || is_outer) inner.push_back(axis);
    }
    auto combiner = pick<ir::Function>(
        {ir::Function::add, ir::Function::add, ir::Function::multiply, ir::Function::min, ir::Function::max});
    if (!ir::signature_of(combiner).domain.contains(type_)) combiner = ir::Function::add;
    return add_reduction(kernel, reduced, combiner,
                         combiner == ir::Function::multiply ? load(inner) : expression(inner, depth - 1));
  }

  /// A remainder, which keeps sums exact and still shows most mistakes.
  ir::Scalar small(ir::Scalar value) const {
    if (ir::class_of(value.type) == ir::TypeClass::complex) {
      value =
          ir::call(ir::Function::add, {ir::call(ir::Function::real, {value}), ir::call(ir::Function::imag, {value})});
    }
    return ir::cast(ir::call(ir::Function::modulo, {ir::cast(std::move(value), DType::i64), index(3)}), type_);
  }

  ir::Scalar leaf(const AxisList& axes) {
    if (one_in(8)) return small(position(some_of(axes)));
    if (one_in(8)) {
      const auto type = pick<DType>({DType::i64, DType::f64});
      ir::Scalar word = add_load(kernel, type, layout({}, type));
      kernel.buffers.back().kind = ir::Buffer::Kind::value;
      return ir::cast(std::move(word), type_);
    }
    return one_in(3) ? guarded_load(axes) : load(axes);
  }

  ir::Scalar load(const AxisList& axes) { return whole_load(some_of(axes)); }

  ir::Scalar whole_load(const AxisList& axes) {
    return ir::cast(add_load(kernel, stored_, layout(axes, stored_)), type_);
  }

  /// Where the condition is false, the shift may lead far outside all memory.
  ir::Scalar guarded_load(const AxisList& axes) {
    ir::Scalar holds =
        one_in(4) ? ir::constant(1, DType::boolean) : ir::call(ir::Function::less, {index(1), position(some_of(axes))});
    if (one_in(2)) {
      holds = ir::call(ir::Function::require, {holds, ir::constant(pick<std::int64_t>({1, 2, 3}), DType::u32)});
    }
    ir::Scalar shift = index(1);
    if (one_in(2)) {
      shift = ir::cast(add_load(kernel, DType::boolean, layout(some_of(axes), DType::boolean)), DType::i64);
    }
    if (one_in(3)) shift = ir::call(ir::Function::select, {holds, shift, index(std::int64_t{1} << 50)});
    add_load(kernel, stored_, layout(some_of(axes), stored_));
    return ir::cast({stored_, ir::GuardedLoad{kernel.loads.size() - 1, {holds, shift}}}, type_);
  }

  ir::Scalar position(const AxisList& axes) {
    ir::Subscript subscript{.constant = pick<std::int64_t>({-1, 0, 2, 9, 1000})};
    for (const ir::AxisId axis : axes) subscript.terms.push_back({axis, pick<std::int64_t>({1, 1, 2, -1})});
    return {DType::i64, ir::Position{subscript}};
  }

  static ir::Scalar index(std::int64_t value) { return ir::constant(value, DType::i64); }

  DType stored_;
  DType type_;
  AxisList all_;
  std::size_t most_reductions_ = 5;
  std::map<int, std::vector<ir::Scalar>> made_;  ///< By depth.
  std::vector<ir::Scalar> replaced_;             ///< The loads of elements that are written in place.
};

TEST_CASE("random contractions are right on the CPU", "[cpu][conformance]") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Contraction(seed).check_sample(host_settings());
  }
}

TEST_CASE("random fused kernels are right on the CPU", "[cpu][conformance]") {
  for (std::uint64_t seed = 0; seed < 180; ++seed) {
    CAPTURE(seed);
    Fusion(seed, false).check(host_settings());
  }
}

TEST_CASE("every way to cut random kernels into cache tiles is right", "[cpu]") {
  std::string schedules;
  for (std::uint64_t seed = 30; seed < 150; ++seed) {
    CAPTURE(seed);
    Contraction contraction(seed);
    schedules += contraction.check_sample(contraction.odd_settings());
    Fusion fusion(seed, true);
    schedules += fusion.check(fusion.odd_settings());
  }
  for (const char* part : {"packs 1 factor", "packs 2 factors", "holds the totals", ", split"}) {
    CHECK(schedules.find(part) != std::string::npos);
  }
}

}  // namespace
}  // namespace ricci::cpu::testing
