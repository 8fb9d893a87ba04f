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

/// One function to compile and launch. It takes a single record, which holds `arguments` in order, 8 bytes each.
struct Routine {
  std::string name{};  ///< The entry point's symbol.
  std::string family{};
  std::string schedule{};  ///< For people: "wgmma, tile 128x128x32, 5 stages".
  std::string source{};
  std::vector<Argument> arguments{};
  Geometry geometry{};
};

/// A way to run a kernel: its routines, one after another.
struct Implementation {
  std::vector<Routine> routines{};
  std::int64_t scratch_bytes = 0;
  double predicted_seconds = 0;
  std::vector<std::string> declined{};  ///< Why other families could not serve: "gemm: needs sm_90a".
};

}  // namespace ricci::codegen
