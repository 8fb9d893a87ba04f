// What random kernels are built from, and the plain loops that they are checked against.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <span>

#include "compiler/ir/types.hpp"
#include "compiler/support/overloaded.hpp"
#include "reference/functions.hpp"
#include "tests/codegen/cpu/harness.hpp"
#include "tests/support/catch.hpp"

namespace ricci::cpu::testing {

using AxisList = std::vector<ir::AxisId>;

/// A sum may be too large for e4m3, which makes it a NaN.
inline bool are_same(Wide a, Wide b) { return a == b || (std::isnan(a.real()) && std::isnan(b.real())); }

/// A kernel and its data, which must be so small that every sum is exact.
class RandomKernel {
 public:
  explicit RandomKernel(std::uint64_t seed) : random(seed) {}

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[random() % choices.size()];
  }

  bool one_in(std::uint64_t count) { return random() % count == 0; }

  /// Adds the data of the next buffer, and gives its offsets: the axes in any order, some reversed and some with gaps.
  /// One more element follows the last.
  ir::Affine layout(AxisList axes, DType type) {
    std::ranges::shuffle(axes, random);
    ir::Affine offset{Strides(kernel.axes.size())};
    std::int64_t size = 1;
    for (const ir::AxisId axis : axes) {
      offset.coefficients[axis] = size * pick<std::int64_t>({1, 1, 1, 1, 1, 1, 1, -1, -1, 2});
      const std::int64_t span = std::abs(offset.coefficients[axis]) * (kernel.axes[axis].value - 1);
      if (offset.coefficients[axis] < 0) offset.constant += span;
      size += span;
    }
    std::vector<Wide> units{1, reference::convert(-1.0L, DType::i64, type)};
    if (type == DType::boolean) units[1] = 0;
    if (ir::class_of(type) == ir::TypeClass::complex) units.emplace_back(0, 1);
    std::ranges::generate(data.emplace_back(size + 1), [&] { return pick(units); });
    return offset;
  }

  /// Any of the ways for any processor, with caches and tasks so small that small kernels are cut into many cache
  /// tiles.
  Settings odd_settings() {
    Settings settings = host_settings();
    settings.target = {.vector_bytes = pick<std::int64_t>({16, 32, 64}),
                       .vector_registers = pick<std::int64_t>({16, 32}),
                       .cores = pick<std::int64_t>({1, 2, 3, 16}),
                       .l1_bytes = pick<std::int64_t>({512, 32 << 10}),
                       .l2_bytes = pick<std::int64_t>({2 << 10, 32 << 10}),
                       .task_cycles = 10};
    settings.rank = random() % 12;
    return settings;
  }

  /// Elements that a store skips must keep their values, and the others must be right: one in `sample` of them.
  /// Returns the schedules.
  std::string check(const Settings& settings, std::uint64_t sample = 1) {
    INFO(ir::to_string(kernel));
    const Compiled compiled(kernel, settings);
    INFO(compiled.routine.schedule);
    const std::vector<Bytes> memory = run(compiled);
    position_.resize(kernel.axes.size());
    for (std::size_t reduction = 0; reduction < kernel.reductions.size(); ++reduction) {
      reduction_axes_.push_back(ir::varying_axes(kernel, ir::result_of(kernel, reduction)));
    }
    for (const ir::Store& store : kernel.stores) {
      const std::vector<Wide> results = decode(store.value.type, memory[store.access.buffer]);
      std::vector<Wide> expected = data[store.access.buffer];
      sweep(ir::varying_axes(store.access), [&] {
        const std::int64_t offset = value_of(store.access.offset);
        expected[offset] = offset == 0 || one_in(sample) ? evaluate(store.value) : results[offset];
      });
      CHECK(std::ranges::mismatch(results, expected, are_same).in1 - results.begin() == std::ssize(results));
    }
    const auto fault = std::ranges::find(kernel.buffers, ir::Buffer::Kind::fault, &ir::Buffer::kind);
    if (fault != kernel.buffers.end()) {
      CHECK(decode(DType::u32, memory[fault - kernel.buffers.begin()])[0].real() == fault_);
    }
    return compiled.routine.schedule + (compiled.functions.size() > 1 ? ", split" : "");
  }

  Random random;
  ir::Kernel kernel;
  std::vector<std::vector<Wide>> data;          ///< For each buffer.
  std::map<std::size_t, std::size_t> in_place;  ///< For some buffers that are read, the written one that each is.

 private:
  std::vector<Bytes> run(const Compiled& compiled) const {
    std::vector<Bytes> memory;
    std::vector<void*> arguments;
    for (std::size_t buffer = 0; buffer < data.size(); ++buffer) {
      arguments.push_back(memory.emplace_back(encode(kernel.buffers[buffer].type, data[buffer])).data());
      if (kernel.buffers[buffer].kind == ir::Buffer::Kind::value) {
        std::memcpy(static_cast<void*>(&arguments.back()), memory.back().data(), sizeof(void*));
      }
    }
    for (const auto& [read, written] : in_place) arguments[read] = arguments[written];
    compiled.run(arguments);
    return memory;
  }

  void sweep(std::span<const ir::AxisId> axes, const std::function<void()>& visit) {
    if (axes.empty()) {
      visit();
      return;
    }
    std::int64_t& index = position_[axes[0]];
    const std::int64_t outer = index;
    for (index = 0; index < kernel.axes[axes[0]].value; ++index) sweep(axes.subspan(1), visit);
    index = outer;
  }

  std::int64_t value_of(const ir::Affine& affine) const {
    return std::inner_product(position_.begin(), position_.end(), affine.coefficients.begin(), affine.constant);
  }

  Wide read(std::size_t load, Wide shift) const {
    const ir::Access& access = kernel.loads[load];
    return data[access.buffer].at(value_of(access.offset) + static_cast<std::int64_t>(shift.real()));
  }

  Wide total_of(std::size_t index) {
    Shape key{static_cast<std::int64_t>(index)};
    for (const ir::AxisId axis : reduction_axes_[index]) key.push_back(position_[axis]);
    if (totals_.contains(key)) return totals_[key];
    const ir::Reduce& reduction = kernel.reductions[index];
    Wide total = evaluate(ir::identity(reduction.combiner, reduction.body.type));
    sweep(reduction.axes, [&] {
      total = reference::value_of(reduction.combiner, reduction.body.type, std::array{total, evaluate(reduction.body)});
    });
    return totals_[key] = total;
  }

  Wide evaluate(const ir::Scalar& scalar) {
    std::array<Wide, 3> values;
    const std::span<const ir::Scalar> arguments = ir::arguments_of(scalar);
    for (std::size_t index = 0; index < arguments.size(); ++index) values[index] = evaluate(arguments[index]);
    const Overloaded visitor{
        [&](const ir::Constant& node) {
          const auto* bits = std::get_if<std::int64_t>(&node.value);
          if (bits == nullptr) return Wide(std::get<std::complex<double>>(node.value));
          return reference::convert(static_cast<long double>(*bits), DType::i64, scalar.type);
        },
        [&](const ir::Position& node) { return Wide(value_of(ir::to_affine(node.subscript, position_.size()))); },
        [&](const ir::Loaded& node) { return read(node.load, 0); },
        [&](const ir::GuardedLoad& node) { return values[0] == Wide(0) ? Wide(0) : read(node.load, values[1]); },
        [&](const ir::Reduced& node) { return total_of(node.reduction); },
        [&](const ir::Call& node) {
          const DType type = ir::working_type(node);
          if (node.function == ir::Function::cast) return reference::convert(values[0], type, scalar.type);
          if (node.function == ir::Function::require && values[0] == Wide(0)) {
            fault_ = std::max(fault_, values[1].real());
          }
          return reference::value_of(node.function, type, std::span(values).first(arguments.size()));
        }};
    return std::visit(visitor, scalar.node);
  }

  Shape position_;
  std::vector<AxisList> reduction_axes_;
  std::map<Shape, Wide> totals_;  ///< By reduction, and position on the axes that it varies along.
  long double fault_ = 0;
};

}  // namespace ricci::cpu::testing
