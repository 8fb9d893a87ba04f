#include <algorithm>
#include <deque>

#include "compiler/support/fail.hpp"
#include "ricci/npy.hpp"
#include "runtime/base/destination.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/npy/header.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

/// The elements on the CPU, row-major, in a type that NumPy has.
Tensor prepare(const Tensor& tensor) {
  Tensor dense = runtime::read_row_major(tensor);
  if (dense.dtype() == DType::f16 || !ir::is_narrow_float(dense.dtype())) return dense;
  Tensor wide = Tensor::empty<float>(dense.shape());
  runtime::visit_element(dense.dtype(), [&]<class T>(T /*zero*/) {
    if constexpr (runtime::NarrowFloat<T>) {
      const auto* narrow = static_cast<const T*>(dense.data());
      std::transform(narrow, narrow + dense.size(), static_cast<float*>(wide.mutable_data()),
                     [](T value) { return static_cast<float>(value); });
    }
  });
  return wide;
}

/// A file that has been made ready, with the bytes that it borrows.
struct Pending {
  Pending(const fs::path& path, Tensor elements)
      : dense(std::move(elements)),
        header(npy::write_header(dense.dtype(), dense.shape())),
        destination(runtime::find_place(path),
                    {header, {static_cast<const char*>(dense.data()), dense.state().addresses.bytes()}}) {}

  bool replaces_same_file(const Pending& other) const {
    const auto& [path, is_stream] = destination.place();
    const fs::path& other_path = other.destination.place().path;
    std::error_code absent;
    return !is_stream && (path == other_path || fs::equivalent(path, other_path, absent));
  }

  Tensor dense;
  std::string header;
  runtime::Destination destination;
};

/// Calls `action` with the position of each file, and names the file in a failure.
template <class Action>
void for_each_file(std::span<const NpyFile> files, const Action& action) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    try {
      action(index);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::file) throw;
      fail(ErrorKind::file, "cannot write '{}': {}", files[index].path.string(), error.what());
    }
  }
}

}  // namespace

void save_npy(std::span<const NpyFile> files) {
  std::deque<Pending> pending;
  for_each_file(files, [&](std::size_t index) {
    const Pending& added = pending.emplace_back(files[index].path, prepare(files[index].tensor));
    if (std::ranges::count_if(pending, [&](const Pending& other) { return added.replaces_same_file(other); }) > 1) {
      fail(ErrorKind::file, "another tensor is to be saved there too");
    }
  });
  using Method = runtime::Destination::Method;
  for (const Method method : {Method::stream, Method::overwrite, Method::rename}) {
    for_each_file(files, [&](std::size_t index) {
      if (pending[index].destination.method() == method) pending[index].destination.commit();
    });
  }
}

void save_npy(const fs::path& path, const Tensor& tensor) {
  const NpyFile file{path, tensor};
  save_npy({&file, 1});
}

}  // namespace ricci
