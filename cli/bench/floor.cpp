#include "cli/bench/floor.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/bench/pairwise.hpp"
#include "cli/support.hpp"

namespace ricci::cli {
namespace {

Rates parse_rates(std::string_view text) {
  constexpr std::array<std::string_view, 5> names = {"memory", "f16", "tf32", "f32", "f64"};
  Rates rates;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> sides = split(item, '=');
    const std::string name(trim(sides.front()));
    const double rate = parse_whole<double>(trim(sides.back())).value_or(0);
    if (sides.size() != 2 || std::ranges::count(names, name) == 0 || !std::isfinite(rate) || rate <= 0) {
      refuse("'{}' is not a rate such as f32=137: the rates are memory in GB/s, and f16, tf32, f32 and f64 in TFLOP/s",
             trim(item));
    }
    rates[name] = rate;
  }
  return rates;
}

/// A diagonal counts only the elements on it.
double count_elements_moved(const Contraction& contraction) {
  double elements = volume(contraction.output, contraction);
  for (Term input : contraction.inputs) {
    std::ranges::sort(input);
    input.erase(std::ranges::unique(input).begin(), input.end());
    elements += volume(input, contraction);
  }
  return elements;
}

}  // namespace

Rates rates_of(Device device, std::string_view given) {
  Rates rates = given.empty() ? Rates{} : parse_rates(given);
  if (device.name() == RICCI_H100_NAME) rates.merge(parse_rates(RICCI_H100_RATES));
  return rates;
}

std::optional<double> floor_seconds(const Job& job, const Rates& rates) {
  const auto memory = rates.find("memory");
  const auto arithmetic = rates.find(job.arithmetic.rate);
  if (!job.test.contraction || memory == rates.end() || arithmetic == rates.end()) return {};
  const std::optional<double> multiply_adds = count_least_work(*job.test.contraction);
  if (!multiply_adds) return {};
  const DType dtype = job.arithmetic.dtype;
  const double bytes = count_elements_moved(*job.test.contraction) * static_cast<double>(size_of(dtype));
  const double flops = *multiply_adds * (is_complex(dtype) ? 8 : 2);
  return std::max(bytes / (memory->second * 1e9), flops / (arithmetic->second * 1e12));
}

}  // namespace ricci::cli
