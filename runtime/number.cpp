#include <array>
#include <utility>

#include "compiler/support/fail.hpp"
#include "ricci/binding.hpp"

namespace ricci {

DType Number::kind() const noexcept {
  constexpr std::array kinds = {DType::boolean, DType::i64, DType::f64, DType::c128};
  return kinds[value_.index()];
}

std::int64_t Number::to_signed(std::uint64_t value) {
  if (!std::in_range<std::int64_t>(value)) {
    fail(ErrorKind::limit, "the number {} is past 2^63 - 1: give it as a u64 tensor of rank 0", value);
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace ricci
