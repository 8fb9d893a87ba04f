#include "codegen/cuda/model/target.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

#include "codegen/cuda/model/constants.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"

namespace ricci::cuda {
namespace {

struct Architecture {
  int capability;
  int multiprocessors;
  int shared_kibibytes;
  int unified_kibibytes;
  int warps;
  double mma_error;  // Terms keep two extra bits from sm_90 on, and one before.
  double gigahertz;
  double memory_terabytes;
  double cache_terabytes;
  double cache_megabytes;
  double tf32_teraflops;
  double f64_teraflops;
  double f64_mma_teraflops;
};

// The rates of memory and of mma.sync for 90 were measured on an H100; the rest are estimates from data sheets. The
// last row also stands for 86, 88, 120, 121 and any that are not known, since no card from sm_80 on has less shared
// memory. CUDA 12 calls 110 by the number 101.
constexpr std::array<Architecture, 9> architectures = {{
    {80, 108, 163, 192, 64, 5, 1.41, 1.8, 4.0, 40, 156, 9.7, 19.5},
    {87, 16, 163, 192, 48, 5, 1.3, 0.2, 0.6, 4, 21, 0.08, 0},
    {90, 132, 227, 256, 64, 2.75, 1.75, 3.0, 5.5, 50, 314, 33, 66},
    {100, 148, 227, 256, 64, 2.75, 1.85, 7.0, 10.0, 126, 500, 37, 37},
    {101, 20, 227, 256, 48, 5, 1.57, 0.27, 1.2, 32, 32, 0.13, 0},
    {103, 148, 227, 256, 64, 5, 1.85, 7.0, 10.0, 126, 500, 1.2, 0},
    {107, 148, 227, 256, 32, 5, 1.85, 7.0, 10.0, 126, 500, 33, 0},
    {110, 20, 227, 256, 48, 5, 1.57, 0.27, 1.2, 32, 32, 0.13, 0},
    {89, 128, 99, 128, 48, 5, 2.5, 0.9, 4.5, 72, 82, 1.3, 0},
}};

constexpr double wgmma_flops_per_second = 700e12;
constexpr double f64_mma_efficiency = 0.85;

/// What a large product of two factors of this type reaches.
double product_flops_per_second(const Target& target, DType type) {
  switch (ir::part_type(type)) {
    case DType::e4m3:
    case DType::e5m2:
    case DType::f16:
    case DType::bf16:
      // mma.sync has twice its rate for tf32, and keeps up about half of that.
      return target.has_wgmma ? wgmma_flops_per_second : target.tf32_flops_per_second;
    case DType::f32:
      return std::max(plain_flops_per_second(target), target.tf32_flops_per_second / 3);
    case DType::f64:
      return std::max(target.f64_flops_per_second, f64_mma_efficiency * target.f64_mma_flops_per_second);
    default:
      return plain_flops_per_second(target);
  }
}

}  // namespace

Target parse_target(std::string_view name) {
  const std::string_view digits = name.starts_with("sm_") ? name.substr(3) : std::string_view("?");
  int capability = 0;
  const auto [stop, status] =
      std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), capability);
  const std::string_view suffix(stop, std::to_address(digits.end()));
  const bool has_such_variant =
      suffix.empty() || (suffix == "a" && capability >= 90) || (suffix == "f" && capability >= 100);
  if (status != std::errc() || !has_such_variant) {
    fail(ErrorKind::argument,
         "unknown target '{}': use cpu, x86-64, x86-64-v3, x86-64-v4, or a GPU such as sm_80 or sm_90a", name);
  }
  if (capability < 80) fail(ErrorKind::argument, "target {} is too old: Ricci needs sm_80 or later", name);

  const auto* found = std::ranges::find(architectures, capability, &Architecture::capability);
  const Architecture& chip = found == architectures.end() ? architectures.back() : *found;
  return {.name = std::string(name),
          .has_wgmma = name == "sm_90a",
          .multiprocessors = chip.multiprocessors,
          .shared_bytes = chip.shared_kibibytes * 1024,
          .unified_bytes = chip.unified_kibibytes * 1024,
          .warps = chip.warps,
          .mma_error = chip.mma_error,
          .clock_hertz = chip.gigahertz * 1e9,
          .memory_bytes_per_second = chip.memory_terabytes * 1e12,
          .cache_bytes_per_second = chip.cache_terabytes * 1e12,
          .cache_bytes = chip.cache_megabytes * 1e6,
          .tf32_flops_per_second = chip.tf32_teraflops * 1e12,
          .f64_flops_per_second = chip.f64_teraflops * 1e12,
          .f64_mma_flops_per_second = chip.f64_mma_teraflops * 1e12,
          .f64_mma_rows = capability >= 90 ? 16 : 8};
}

std::string target_name(int major, int minor) {
  return fmt::format("sm_{}{}{}", major, minor, major == 9 && minor == 0 ? "a" : "");
}

double plain_flops_per_second(const Target& target) { return 2.0 * 128 * target.multiprocessors * target.clock_hertz; }

compiler::Rates rates_of(const Target& target, DType type) {
  const bool is_f64 = ir::part_type(type) == DType::f64;
  // Outside a product, only some of the operations fuse in pairs.
  const double operations = (is_f64 ? target.f64_flops_per_second : plain_flops_per_second(target)) / 2;
  return {.flops_per_second = product_flops_per_second(target, type),
          .bytes_per_second = target.memory_bytes_per_second,
          .launch_seconds = common.launch_seconds,
          .operations_per_second = operations,
          .epilogue_slowdown = is_f64 ? common.f64_epilogue_slowdown : 1};
}

}  // namespace ricci::cuda
