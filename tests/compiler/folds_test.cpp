#include "compiler/shape_free/fold.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/random.hpp"

namespace ricci::test {
namespace {

using shape_free::Digit;

std::int64_t offset_by_digits(std::span<const Digit> digits, std::int64_t position) {
  std::int64_t offset = 0;
  for (const Digit& digit : digits) {
    offset += position % digit.extent * digit.strides[shape_free::left];
    position /= digit.extent;
  }
  return offset;
}

std::int64_t offset_by_fold(std::span<const std::int64_t> words, std::int64_t position, bool has_reciprocals) {
  std::int64_t offset = position * words[1];
  for (std::int64_t pair = 1; pair <= words[0]; ++pair) {
    const auto period = static_cast<std::uint64_t>(words[2 * pair]);
    position = static_cast<std::int64_t>(has_reciprocals ? __uint128_t{period} * position >> 64 : position / period);
    offset += position * words[2 * pair + 1];
  }
  return offset;
}

}  // namespace

TEST_CASE("a fold gives the offsets of its digits", "[compiler][shape_free]") {
  const bool has_reciprocals = GENERATE(false, true);
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Digit> digits(random.between(1, 4));
    std::int64_t positions = 1;
    for (Digit& digit : digits) {
      digit = {random.between(2, 1000), {random.chance(0.5) ? positions : random.between(-5000, 5000)}};
      positions *= digit.extent;
    }
    std::vector<std::int64_t> words;
    if (!append_fold(words, digits, shape_free::left, has_reciprocals)) {
      CHECK((has_reciprocals && positions > INT32_MAX));
      continue;
    }
    for (const std::int64_t position : {digits.front().extent - 1, random.between(0, positions - 1), positions - 1}) {
      CHECK(offset_by_fold(words, position, has_reciprocals) == offset_by_digits(digits, position));
    }
  }
}

}  // namespace ricci::test
