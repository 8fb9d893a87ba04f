// Lists the offsets that a fold gives to the positions of a cache tile. compiler/shape_free/fold.hpp explains folds.
#include <algorithm>
#include <array>
#include <cstdint>

namespace {

/// The positions from one multiple of a period to the next all lie a stride further on than those before them.
struct Level {
  std::int64_t period;
  std::int64_t stride;
};

/// The positions all lie within one period of the level above, which starts at `offset`.
void fill(const Level* levels, int level, std::int64_t offset, std::int64_t first, std::int64_t count,
          std::int64_t* table) {
  const std::int64_t period = levels[level].period;
  const std::int64_t stride = levels[level].stride;
  if (level == 0) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) table[i] = offset + (first + i) * stride;
    return;
  }

  const std::int64_t turn = first < period ? 0 : first / period;
  const std::int64_t inside = first - turn * period;
  const std::int64_t head = std::min(count, period - inside);
  fill(levels, level - 1, offset + turn * stride, inside, head, table);
  std::int64_t done = std::min(count, period);
  if (done > head) fill(levels, level - 1, offset + (turn + 1) * stride, 0, done - head, table + head);

  for (std::int64_t step = stride; done < count; done *= 2, step *= 2) {
    const std::int64_t more = std::min(done, count - done);
#pragma omp simd
    for (std::int64_t i = 0; i < more; ++i) table[done + i] = table[i] + step;
  }
}

}  // namespace

extern "C" void ricci_unfold(const std::int64_t* list, std::int64_t first, std::int64_t count, std::int64_t* table) {
  std::array<Level, 64> levels;  // NOLINT(cppcoreguidelines-pro-type-member-init): only those in use are read.
  levels[0] = {1, list[1]};
  for (std::int64_t level = 1; level <= list[0]; ++level) {
    const Level& faster = levels[level - 1];
    levels[level] = {faster.period * list[2 * level], faster.stride * list[2 * level] + list[2 * level + 1]};
  }
  fill(levels.data(), static_cast<int>(list[0]), 0, first, count, table);
}
