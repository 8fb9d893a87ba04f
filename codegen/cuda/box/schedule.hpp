#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "codegen/cuda/nest.hpp"
#include "codegen/cuda/product.hpp"

namespace ricci::cuda::box {

enum class EngineKind : std::uint8_t {
  none,    ///< Nothing is summed.
  plain,   ///< Multiply-adds.
  tensor,  ///< mma.sync.
};

/// What stays fixed while a box is searched for.
struct Task {
  const Nest* nest = nullptr;
  const Settings* settings = nullptr;
  std::int64_t scratch_left = 0;
  EngineKind engine = EngineKind::none;
  Product product{};  ///< Unless there is no engine.
};

/// What the search varies.
struct Choice {
  PerAxis box{};
  std::int64_t threads = 256;
  std::int64_t stages = 3;

  bool operator==(const Choice&) const = default;
};

/// How the sums of a box are dealt out: to a grid of warps in 16x8 tiles, or to a grid of threads one by one.
struct Engine {
  std::int64_t row_groups = 1;
  std::int64_t column_groups = 1;
  std::int64_t rows_each = 1;
  std::int64_t columns_each = 1;
};

/// An operand's part of a box: how the threads move it, and how it lies in shared memory.
struct Image {
  const Operand* operand = nullptr;
  Axes axes{};  ///< In memory order.
  std::int64_t width = 1;
  Walk threads{};
  Walk rounds{};
  PerAxis strides{};  ///< In shared memory.
  std::int64_t bytes = 0;
  double conflicts = 1;  ///< How many times longer the engine's accesses take than if they never met in a bank.
};

struct Schedule {
  Choice choice{};
  Engine engine{};
  std::vector<Image> inputs{};
  Image output{};
  std::int64_t boxes = 1;
  std::int64_t steps = 1;  ///< That one block takes.
  std::int64_t splits = 1;
  std::int64_t registers = 32;  ///< An estimate, for each thread.
};

/// Works out what follows from a choice, with unpadded images. Gives nothing if the choice cannot run.
std::optional<Schedule> make_schedule(const Task& task, const Choice& choice);

/// Whether f32 factors must be cut in two for the tensor cores.
bool needs_pieces(const Task& task);

std::int64_t sums_each(const Task& task, const Engine& engine);
std::int64_t stage_bytes(const Schedule& schedule);
std::int64_t shared_bytes(const Task& task, const Schedule& schedule);

/// The blocks that fit on a multiprocessor; 0 if not even one does.
std::int64_t resident_blocks(const Task& task, const Schedule& schedule);

}  // namespace ricci::cuda::box
