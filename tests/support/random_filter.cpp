#include "tests/support/random_filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "tests/support/random.hpp"

namespace ricci::test {
namespace {

/// Windows on up to three axes.
struct Windows {
  bool is_padded = false;
  bool has_channels_last = false;
  std::vector<std::string> results{};
  std::vector<std::string> taps{};
  std::vector<std::string> subscripts{};
  std::vector<std::string> ranges{};
  Shape result{};
  Shape image{};
  Shape window{};

  std::string listed(const auto& spatial, const auto& channel) const {
    const std::string joined = fmt::to_string(fmt::join(spatial, ","));
    return has_channels_last ? fmt::format("{},{}", joined, channel) : fmt::format("{},{}", channel, joined);
  }

  std::string element(std::string_view batch, std::int64_t filler) const {
    const std::string plain = fmt::format("X[{}{}]", batch, listed(subscripts, 'c'));
    return is_padded ? fmt::format("pad({}, {})", plain, filler) : plain;
  }
};

Windows draw_windows(Random& random, double positions, std::int64_t most_axes = 3) {
  const std::int64_t rank = random.between(1, most_axes);
  const double side = std::pow(positions, 1 / static_cast<double>(rank));
  Windows drawn{.is_padded = random.chance(0.7), .has_channels_last = random.chance(0.5)};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const std::int64_t extent =
        drawn.result.emplace_back(random.between(5, std::max<std::int64_t>(std::llround(side), 5)));
    const std::int64_t width = drawn.window.emplace_back(random.between(3, 9 - 2 * rank));
    const std::int64_t stride = random.between(1, 2);
    const std::int64_t dilation = random.between(1, stride == 1 ? 2 : 1);
    const std::int64_t reach = dilation * (width - 1);
    const std::int64_t padding = drawn.is_padded ? random.between(0, reach / 2) : 0;
    const bool is_flipped = random.chance(0.3);
    const std::string& result = drawn.results.emplace_back(fmt::format("x{}", axis));
    const std::string& tap = drawn.taps.emplace_back(fmt::format("r{}", axis));
    drawn.subscripts.push_back(fmt::format("{}*{} {} {}*{} + {} - {}", stride, result, is_flipped ? '-' : '+', dilation,
                                           tap, is_flipped ? reach : 0, padding));
    drawn.ranges.push_back(fmt::format("{} < {}, {} < {}", result, extent, tap, width));
    drawn.image.push_back(stride * (extent - 1) + reach + 1 - 2 * padding);
  }
  return drawn;
}

}  // namespace

ProgramProblem random_filter(std::uint64_t seed, std::int64_t elements) {
  Random random(seed);
  const std::int64_t channels = random.pick(std::array{3, 4, 8}) * (elements > 10'000 ? random.between(1, 8) : 1);
  const Windows drawn = draw_windows(random, static_cast<double>(elements) / static_cast<double>(channels));
  const std::string element = drawn.element("", random.between(0, 1));
  const char* type = random.pick(std::array{"bf16", "f16", "f32", "f64", "i32"});
  const char* term = random.pick(std::array{"{0} * W[c,{1}]", "max[{1}]({0} + W[c,{1}])"});
  return {fmt::format("Y[{}] = {} where {}", drawn.listed(drawn.results, 'c'),
                      fmt::format(fmt::runtime(term), element, fmt::to_string(fmt::join(drawn.taps, ","))),
                      fmt::join(drawn.ranges, ", ")),
          fmt::format("X={0}[{1}] W={0}[{2},{3}]", type, drawn.listed(drawn.image, channels), channels,
                      fmt::join(drawn.window, ",")),
          seed};
}

ProgramProblem random_convolution(std::uint64_t seed, std::int64_t elements) {
  Random random(seed);
  // The interpreter tests every term of a scatter for every element, so gradients are small.
  const bool has_gradients = random.chance(0.3);
  const std::int64_t batch = has_gradients ? 1 : random.between(1, 3);
  const std::int64_t channels = random.pick(std::array{3, 8, 12, 16, 24});
  const std::int64_t filters = random.pick(std::array{8, 9, 24, 40});
  const Windows drawn = has_gradients
                            ? draw_windows(random, 14, 1)
                            : draw_windows(random, static_cast<double>(elements) / static_cast<double>(batch * filters),
                                           elements < 5000 ? 2 : 3);
  const char* type = random.pick(std::array{"bf16", "bf16", "f16", "f32", "c64", "f64"});
  std::string text = fmt::format("Y[n,{}] = {} * W[o,{}] where {}", drawn.listed(drawn.results, 'o'),
                                 drawn.element("n,", 0), drawn.listed(drawn.taps, 'c'), fmt::join(drawn.ranges, ", "));
  std::string names = fmt::format("X={0}[{1},{2}] W={0}[{3},{4}]", type, batch, drawn.listed(drawn.image, channels),
                                  filters, drawn.listed(drawn.window, channels));
  if (has_gradients) {
    text += "; dX, dW = grad[X, W](Y, G)";
    names += fmt::format(" G={}[{},{}] dX dW", type, batch, drawn.listed(drawn.result, filters));
  }
  return {text, names, seed};
}

}  // namespace ricci::test
