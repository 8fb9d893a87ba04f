// Builds kernels by hand and runs them through the CPU module, with no plan in between.
#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "compiler/ir/kernel.hpp"
#include "compiler/ir/types.hpp"
#include "ricci/spec.hpp"
#include "runtime/cpu/function.hpp"
#include "tests/reference/reference.hpp"
#include "tests/support/devices.hpp"

namespace ricci::cpu::testing {

using reference::Wide;
using Random = std::mt19937_64;
using Bytes = std::vector<unsigned char>;

inline constexpr int type_count = std::ssize(ir::type_table);

inline Spec vector_spec(DType type, std::size_t count) { return {type, {static_cast<std::int64_t>(count)}}; }

inline std::vector<Wide> decode(DType type, const Bytes& bytes) {
  const DType stored = type == DType::boolean ? DType::u8 : type;  // A C++ bool cannot hold any byte but 0 and 1.
  std::vector<Wide> values = reference::read({vector_spec(stored, bytes.size() / size_of(type)), bytes.data()});
  for (Wide& value : values) value = reference::convert(value, stored, type);
  return values;
}

inline Bytes encode(DType type, const std::vector<Wide>& values) {
  Bytes bytes(values.size() * size_of(type));
  reference::write(vector_spec(type, values.size()), bytes.data(), values);
  return bytes;
}

/// Skips the test in a build without LLVM.
inline Settings host_settings() {
  test::cpu_device();
  return {.target = load_module().target(), .scratch_limit = 1 << 20};
}

/// A kernel's routines, compiled and loaded.
struct Compiled {
  codegen::Implementation implementation{};
  codegen::Routine routine{};  ///< The first.
  std::vector<std::unique_ptr<Function>> functions{};

  explicit Compiled(const ir::Kernel& kernel, const Settings& settings = host_settings()) {
    ir::verify(kernel);
    const Module& backend = load_module();
    implementation = backend.generate(kernel, settings);
    routine = implementation.routines.at(0);
    for (const codegen::Routine& each : implementation.routines) {
      functions.push_back(std::make_unique<Function>(backend.compile(each.source), each.name));
    }
  }

  void run(const std::vector<void*>& buffers, int threads = 0) const {
    Bytes scratch(implementation.scratch_bytes);
    for (std::size_t index = 0; index < functions.size(); ++index) {
      const codegen::Routine& each = implementation.routines[index];
      std::vector<void*> arguments;
      arguments.reserve(each.arguments.size());
      for (const codegen::Argument& argument : each.arguments) {
        arguments.push_back(argument.buffer ? buffers[*argument.buffer] : &scratch.at(argument.scratch_offset));
      }
      functions[index]->run(each.geometry, {}, threads, [&](std::int64_t) { return std::span(arguments); });
    }
  }
};

inline ir::Kernel kernel_over(const Shape& extents) {
  ir::Kernel kernel;
  for (const std::int64_t extent : extents) kernel.axes.emplace_back(extent);
  return kernel;
}

/// An access of a new buffer.
inline ir::Access add_buffer(ir::Kernel& kernel, DType type, ir::Affine offset) {
  kernel.buffers.push_back({type, size_of(type)});
  return {kernel.buffers.size() - 1, std::move(offset)};
}

inline ir::Scalar add_load(ir::Kernel& kernel, DType type, ir::Affine offset) {
  kernel.loads.push_back(add_buffer(kernel, type, std::move(offset)));
  return {type, ir::Loaded{kernel.loads.size() - 1}};
}

inline ir::Scalar add_reduction(ir::Kernel& kernel, std::vector<ir::AxisId> axes, ir::Function combiner,
                                ir::Scalar body) {
  const DType type = body.type;
  kernel.reductions.push_back({std::move(axes), combiner, std::move(body)});
  return {type, ir::Reduced{kernel.reductions.size() - 1}};
}

inline void add_store(ir::Kernel& kernel, ir::Affine offset, ir::Scalar value) {
  const DType type = value.type;
  kernel.stores.push_back({add_buffer(kernel, type, std::move(offset)), std::move(value)});
}

/// The product of two matrices, over the axes m, n and k. The result is row-major.
inline ir::Kernel matrix_product(DType type, const Shape& extents, const Strides& left, const Strides& right) {
  ir::Kernel kernel = kernel_over(extents);
  ir::Scalar term = ir::call(ir::Function::multiply, {add_load(kernel, type, {left}), add_load(kernel, type, {right})});
  add_store(kernel, {{extents[1], 1, 0}}, add_reduction(kernel, {2}, ir::Function::add, std::move(term)));
  return kernel;
}

}  // namespace ricci::cpu::testing
