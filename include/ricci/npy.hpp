#pragma once

#include <filesystem>
#include <span>

#include "ricci/device.hpp"
#include "ricci/spec.hpp"
#include "ricci/tensor.hpp"

#pragma GCC visibility push(default)
namespace ricci {

/// Reads an array that NumPy saved, in format 1.0, 2.0 or 3.0 and either byte order. An array in Fortran order gives a
/// tensor with column-major strides.
Tensor load_npy(const std::filesystem::path& path, Device device = Device::cpu());

/// The spec of the tensor that `load_npy` would give, without reading its elements.
Spec load_npy_spec(const std::filesystem::path& path);

/// Writes a tensor, from any device, in row-major order. A file that is there keeps its links, owner and
/// permissions, and a lack of room leaves it as it was. A pipe, a device or a name such as /dev/stdout is written to.
/// NumPy has no `bf16` and no 8-bit floats, so those are saved as `f32`, which holds every value exactly.
void save_npy(const std::filesystem::path& path, const Tensor& tensor);

/// A tensor, and where to save it.
struct NpyFile {
  std::filesystem::path path;
  Tensor tensor;
};

/// The same for several files. None is changed until all of them are ready.
void save_npy(std::span<const NpyFile> files);

}  // namespace ricci
#pragma GCC visibility pop
