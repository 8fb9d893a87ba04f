#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "compiler/slicing/split_phases.hpp"

namespace ricci::compiler {

/// A whole program, and where each tensor lies that its phases share.
class Homes {
 public:
  explicit Homes(ir::Program program) : program_(std::move(program)) {}

  const ir::Program& program() const { return program_; }
  std::int64_t held_bytes() const { return held_bytes_; }

  ir::TensorId add_temporary(DType type, std::vector<ir::Extent> shape);

  /// The first call for a temporary gives it its own part of the workspace, and a row-major layout.
  Location locate(ir::TensorId id);

 private:
  ir::Program program_;
  std::map<ir::TensorId, std::int64_t> offsets_;
  std::int64_t held_bytes_ = 0;
};

/// A phase starts with the tensors of the whole program, under the same numbers, but as its own temporaries.
class PhaseBuilder {
 public:
  explicit PhaseBuilder(Homes& homes);

  ir::Program& program() { return phase_.program; }

  /// Adds an input or an output that is a tensor of the whole program, moved on by so many bytes for each cut.
  ir::TensorId expose(ir::TensorId id, ir::Role role, std::vector<std::int64_t> moves = {});

  Phase finish() && { return std::move(phase_); }

 private:
  Homes& homes_;
  Phase phase_;
};

}  // namespace ricci::compiler
