#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "compiler/support/fail.hpp"
#include "ricci/npy.hpp"
#include "runtime/file.hpp"
#include "runtime/npy/header.hpp"
#include "runtime/tensor/state.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

/// The elements on the CPU, row-major, in a type that NumPy has.
Tensor prepare(const Tensor& tensor) {
  Tensor dense = runtime::read_row_major(tensor);
  if (dense.dtype() != DType::bf16) return dense;
  Tensor wide = Tensor::empty<float>(dense.shape());
  const auto* narrow = static_cast<const BFloat16*>(dense.data());
  std::transform(narrow, narrow + dense.size(), static_cast<float*>(wide.mutable_data()),
                 [](BFloat16 value) { return static_cast<float>(value); });
  return wide;
}

/// Renaming would destroy a pipe, a device or a link instead of writing to it, and would ignore a file's protection.
void write(fs::path path, std::string_view header, std::string_view elements) {
  const fs::file_status status = fs::status(path);  // It throws if links form a cycle.
  if (fs::is_other(status)) {
    const runtime::File file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    file.write(header);
    file.write(elements);
    return;
  }
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  const bool exists = fs::exists(status);
  if (exists) runtime::check_system_call(access(path.c_str(), W_OK));
  runtime::replace_file(path, {header, elements}, exists ? std::optional(status.permissions()) : std::nullopt);
}

}  // namespace

void save_npy(const fs::path& path, const Tensor& tensor) {
  const Tensor dense = prepare(tensor);
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorKind::file, "cannot write '{}': {}", path.string(), cause);
  };
  try {
    write(path, npy::write_header(dense.dtype(), dense.shape()),
          {static_cast<const char*>(dense.data()), dense.state().addresses.bytes()});
  } catch (const fs::filesystem_error& error) {
    refuse(error.code().message());
  } catch (const Error& error) {
    refuse(error.what());
  }
}

}  // namespace ricci
