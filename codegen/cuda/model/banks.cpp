#include "codegen/cuda/model/banks.hpp"

#include <algorithm>
#include <array>

#include "codegen/cuda/model/cost.hpp"

namespace ricci::cuda {

int serving_cycles(std::span<const std::int64_t> units, std::int64_t unit_bytes) {
  const std::int64_t banks = wavefront_bytes / unit_bytes;
  std::array<int, wavefront_bytes / bank_bytes> rows{};
  for (auto unit = units.begin(); unit != units.end(); ++unit) {
    int& in_bank = rows.at(*unit & (banks - 1));
    if (in_bank == 0 || std::find(units.begin(), unit, *unit) == unit) ++in_bank;
  }
  return std::ranges::max(rows);
}

double bank_cycles(const Walk& lanes, const PerAxis& strides, std::int64_t element_bytes, std::int64_t bytes,
                   bool is_load) {
  const std::int64_t unit = std::max(bytes, bank_bytes);
  const auto banks = static_cast<std::size_t>(wavefront_bytes / unit);
  std::array<std::int64_t, warp_size> units{};
  for (std::size_t lane = 0; lane < units.size(); ++lane) {
    units[lane] = offset_at(lanes, static_cast<std::int64_t>(lane), strides) * element_bytes / unit;
  }
  // A wide access serves part of a warp at a time: twice as much of it if the lanes load in equal pairs.
  const auto pairs_with = [&](std::size_t mask) {
    for (std::size_t lane = 0; lane < units.size(); ++lane) {
      if (units[lane] != units[lane ^ mask]) return false;
    }
    return true;
  };
  const std::size_t together = std::min(is_load && (pairs_with(1) || pairs_with(2)) ? 2 * banks : banks, units.size());

  int cycles = 0;
  for (std::size_t first = 0; first < units.size(); first += together) {
    cycles += serving_cycles(std::span(units).subspan(first, together), unit);
  }
  return cycles;
}

}  // namespace ricci::cuda
