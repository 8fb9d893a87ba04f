#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "compiler/support/fail.hpp"
#include "ricci/npy.hpp"
#include "runtime/npy/header.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

/// The elements on the CPU, row-major, in a type that NumPy has.
Tensor prepare(const Tensor& tensor) {
  Tensor dense = tensor.to(Device::cpu());
  if (dense.dtype() != DType::bf16) return dense;
  Tensor wide = Tensor::empty<float>(dense.shape());
  const auto* narrow = static_cast<const BFloat16*>(dense.data());
  std::transform(narrow, narrow + dense.size(), static_cast<float*>(wide.mutable_data()),
                 [](BFloat16 value) { return static_cast<float>(value); });
  return wide;
}

void write(const fs::path& path, const Tensor& dense) {
  std::ofstream file(path, std::ios::binary);
  file << npy::write_header(dense.dtype(), dense.shape());
  file.write(static_cast<const char*>(dense.data()), dense.size() * static_cast<std::int64_t>(size_of(dense.dtype())));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category());
}

void replace(const fs::path& path, const Tensor& dense) {
  const bool exists = fs::exists(path);
  if (exists && access(path.c_str(), W_OK) != 0) throw std::system_error(errno, std::generic_category());
  const fs::path temporary = path.parent_path() / fmt::format(".ricci-{:08x}.tmp", std::random_device()());
  try {
    write(temporary, dense);
    if (exists) fs::permissions(temporary, fs::status(path).permissions());
    fs::rename(temporary, path);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

}  // namespace

void save_npy(const fs::path& path, const Tensor& tensor) {
  const Tensor dense = prepare(tensor);
  try {
    // Renaming would destroy a pipe, a device or a link instead of writing to it.
    if (fs::is_other(path)) {
      write(path, dense);
    } else {
      replace(fs::weakly_canonical(path), dense);
    }
  } catch (const std::system_error& error) {
    fail(ErrorKind::file, "cannot write '{}': {}", path.string(), error.code().message());
  }
}

}  // namespace ricci
