#include <algorithm>
#include <cerrno>
#include <fstream>
#include <span>
#include <system_error>

#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/npy.hpp"
#include "runtime/npy/header.hpp"

namespace ricci {
namespace {

/// The bytes of the elements. As in NumPy, an empty array's other extents may not overflow either.
std::int64_t count_bytes(const npy::Header& header) {
  auto bytes = static_cast<std::int64_t>(size_of(header.dtype));
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      fail(ErrorKind::limit, "its shape claims 2^63 bytes or more");
    }
  }
  return std::ranges::count(header.shape, 0) > 0 ? 0 : bytes;
}

/// A .npy file that is known to be as long as its header says.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) {
    std::error_code error;
    const bool is_regular = std::filesystem::is_regular_file(path, error);
    if (error) fail(ErrorKind::file, "{}", error.message());
    if (!is_regular) fail(ErrorKind::file, "it is a folder, a pipe or a device, not a file");
    file_.open(path, std::ios::binary | std::ios::ate);
    if (!file_) fail(ErrorKind::file, "{}", std::generic_category().message(errno));
    const std::streampos end = file_.tellg();
    header_ = npy::read_header(file_.seekg(0));
    bytes_ = count_bytes(header_);
    if (const std::streamoff left = end - file_.tellg(); left < bytes_) {
      fail(ErrorKind::file, "it is cut off: {} needs {} bytes, but {} follow the header",
           to_string(Spec{header_.dtype, header_.shape}), bytes_, left);
    }
  }

  Spec spec() const {
    return {header_.dtype, header_.shape, header_.fortran_order ? column_major_strides(header_.shape) : Strides{}};
  }

  /// The elements as the file orders them.
  Tensor read_vector() {
    Tensor vector = Tensor::empty(header_.dtype, {bytes_ / static_cast<std::int64_t>(size_of(header_.dtype))});
    const std::span bytes(static_cast<char*>(vector.mutable_data()), static_cast<std::size_t>(bytes_));
    if (!file_.read(bytes.data(), bytes_)) fail(ErrorKind::file, "it was cut off, or failed, while being read");
    if (header_.swapped) {
      const std::size_t width = size_of(ir::part_type(header_.dtype));
      for (std::size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
    }
    // NumPy takes any other byte for true as well, but kernels rely on 0 and 1.
    if (header_.dtype == DType::boolean) {
      for (char& byte : bytes) byte = byte == 0 ? 0 : 1;
    }
    return vector;
  }

 private:
  std::ifstream file_;
  npy::Header header_;
  std::int64_t bytes_ = 0;
};

/// Calls `use` with a reader of the file, and names the file in any error.
template <class Use>
auto with_reader(const std::filesystem::path& path, const Use& use) {
  try {
    Reader reader(path);
    return use(reader);
  } catch (const Error& error) {
    fail(error.kind(), "cannot read '{}': {}", path.string(), error.what());
  }
}

}  // namespace

Tensor load_npy(const std::filesystem::path& path, Device device) {
  return with_reader(path, [&](Reader& reader) {
    const Spec spec = reader.spec();
    const Tensor vector = reader.read_vector();
    return (device == vector.device() ? vector : vector.to(device)).as_strided(spec.shape, spec.strides);
  });
}

Spec load_npy_spec(const std::filesystem::path& path) {
  return with_reader(path, [](const Reader& reader) { return reader.spec(); });
}

}  // namespace ricci
