#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ricci::codegen {

/// What a routine takes: one of its kernel's buffers, or a place in the implementation's scratch memory.
struct Argument {
  std::optional<std::size_t> buffer{};
  std::int64_t scratch_offset = 0;  ///< In bytes, a multiple of 256. Used if there is no buffer.

  bool operator==(const Argument&) const = default;
};

/// How a routine is started. On the CPU only `blocks` counts: it is the number of independent tasks.
struct Geometry {
  std::int64_t blocks = 1;
  int threads = 1;
  int shared_bytes = 0;

  /// If positive, the blocks loop over the work, so the grid may be cut to this many for each multiprocessor.
  int blocks_per_multiprocessor = 0;

  bool operator==(const Geometry&) const = default;
};

/// How a GPU's copy engine is to read boxes of 16-bit elements from an argument. The fastest dimension comes first.
/// A box arrives with the 128-byte swizzle, and with zeros where it passes the extents.
struct TensorMap {
  std::size_t argument = 0;
  std::int64_t offset = 0;  ///< In bytes, as are the strides.
  std::vector<std::int64_t> extents{};
  std::vector<std::int64_t> strides{};
  std::vector<std::int64_t> box{};
};

/// The word of a record at which a tensor map starts. Each has 128 bytes, aligned to 64.
constexpr std::size_t tensor_map_word(std::size_t arguments, std::size_t map) {
  return (arguments + 7) / 8 * 8 + 16 * map;
}

/// What a routine is expected to take, for reports.
struct Cost {
  double flops = 0;
  double bytes = 0;
  double seconds = 0;
};

/// One function to compile and launch. It takes a single record, which holds `arguments` in order, a word of 8 bytes
/// each, and then `tensor_maps`.
struct Routine {
  std::string name{};  ///< The entry point's symbol.
  std::string family{};
  std::string schedule{};  ///< For people: "wgmma, tile 128x128x32, 5 stages".
  std::string source{};
  std::vector<Argument> arguments{};
  std::vector<TensorMap> tensor_maps{};
  Geometry geometry{};
  Cost cost{};
};

/// A routine, compiled.
struct Binary {
  std::string code{};     ///< A cubin or an object file.
  int registers = 0;      ///< Of each thread, on a GPU.
  int spilled_bytes = 0;  ///< That such a thread stores for want of registers.
};

/// A way to run a kernel: its routines, one after another.
struct Implementation {
  std::vector<Routine> routines{};
  std::int64_t scratch_bytes = 0;
  double predicted_seconds = 0;
  std::vector<std::string> declined{};  ///< Why other families do not serve: "gemm: needs sm_90a".
};

}  // namespace ricci::codegen
