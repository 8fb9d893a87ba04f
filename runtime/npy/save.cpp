#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <system_error>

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

/// A file that has been made ready, but that no reader can see yet. Renaming would destroy a pipe, a device or a link
/// instead of writing to it, and would ignore a file's protection.
class Pending {
 public:
  Pending(fs::path path, Tensor dense)
      : dense_(std::move(dense)), header_(npy::write_header(dense_.dtype(), dense_.shape())) {
    const fs::file_status status = fs::status(path);  // It throws if links form a cycle.
    if (fs::is_other(status)) {
      place_ = std::move(path);
      return;
    }
    while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
    if (path.empty()) throw Error(ErrorKind::file, std::generic_category().message(ENOENT));
    if (fs::is_directory(status)) throw Error(ErrorKind::file, std::generic_category().message(EISDIR));
    const bool exists = fs::exists(status);
    if (exists) runtime::check_system_call(access(path.c_str(), W_OK));
    replacement_.emplace(path, std::initializer_list<std::string_view>{header_, elements()},
                         exists ? std::optional(status.permissions()) : std::nullopt);
    place_ = fs::weakly_canonical(fs::absolute(path));
  }

  bool replaces_same_file(const Pending& other) const { return replacement_ && place_ == other.place_; }

  /// Writes a pipe or a device, which cannot be taken back.
  void send() const {
    if (replacement_) return;
    const runtime::File file(open(place_.c_str(), O_WRONLY | O_CLOEXEC));
    file.write(header_);
    file.write(elements());
  }

  void commit() {
    if (replacement_) replacement_->commit();
  }

 private:
  std::string_view elements() const {
    return {static_cast<const char*>(dense_.data()), dense_.state().addresses.bytes()};
  }

  Tensor dense_;
  std::string header_;
  fs::path place_;
  std::optional<runtime::Replacement> replacement_;
};

/// Calls `action` with the position of each file, and names the file in a failure.
template <class Action>
void for_each_file(std::span<const NpyFile> files, const Action& action) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto refuse = [&](std::string_view cause) {
      fail(ErrorKind::file, "cannot write '{}': {}", files[index].path.string(), cause);
    };
    try {
      action(index);
    } catch (const fs::filesystem_error& error) {
      refuse(error.code().message());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::file) throw;
      refuse(error.what());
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
  for_each_file(files, [&](std::size_t index) { pending[index].send(); });
  for_each_file(files, [&](std::size_t index) { pending[index].commit(); });
}

void save_npy(const fs::path& path, const Tensor& tensor) {
  const NpyFile file{path, tensor};
  save_npy({&file, 1});
}

}  // namespace ricci
