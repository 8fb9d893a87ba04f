#include <cmath>
#include <cstdint>

#include "compiler/ir/layout.hpp"
#include "ricci/precision.hpp"
#include "tests/compiler/lowering.hpp"

namespace ricci::test {
namespace {

/// Every finite value converts back to itself, and what lies between two neighbours goes to the nearer or the even one.
template <class Half>
bool rounds_to_nearest_even(std::uint16_t infinity) {
  const auto value_of = [](int bits) {
    Half half;
    half.bits = static_cast<std::uint16_t>(bits);
    return static_cast<double>(static_cast<float>(half));
  };
  bool right = std::isinf(value_of(infinity)) && Half(INFINITY).bits == infinity && Half(1e300).bits == infinity &&
               std::isnan(value_of(Half(NAN).bits)) && Half(1e-300).bits == 0;
  for (int bits = 0; bits < infinity; ++bits) {
    const double low = value_of(bits);
    const double middle = low + (bits + 1 < infinity ? value_of(bits + 1) - low : low - value_of(bits - 1)) / 2;
    right = right && Half(low).bits == bits && Half(-low).bits == bits + 0x8000 && value_of(bits + 0x8000) == -low &&
            Half(std::nextafter(middle, 0)).bits == bits && Half(middle).bits == bits + bits % 2 &&
            Half(std::nextafter(middle, INFINITY)).bits == bits + 1;
  }
  return right;
}

TEST_CASE("16-bit floats round to nearest, ties to even", "[compiler]") {
  CHECK(Float16(1).bits == 0x3C00);
  CHECK(Float16(65504).bits == 0x7BFF);
  CHECK(Float16(0x1p-24).bits == 1);
  CHECK(BFloat16(1).bits == 0x3F80);
  CHECK(rounds_to_nearest_even<Float16>(0x7C00));
  CHECK(rounds_to_nearest_even<BFloat16>(0x7F80));
}

TEST_CASE("types and precisions are read by name", "[compiler]") {
  CHECK(parse_dtype("bool") == DType::boolean);
  CHECK(parse_dtype("c128") == DType::c128);
  CHECK(size_of(DType::bf16) == 2);
  CHECK(to_string(parse_precision("tf32")) == "tf32");
  CHECK(error_of(ErrorKind::type, [] {
          parse_dtype("float");
        }).starts_with("unknown element type 'float': use one of bool, i8"));
  CHECK(error_of(ErrorKind::argument, [] { parse_precision("half"); }) ==
        "unknown precision 'half': use one of full, fast, tf32");
}

TEST_CASE("a spec prints as the shortest text that reads back", "[compiler]") {
  CHECK(parse_spec(" f32 [128, 64] : [1, -128] @ 4\r\n") == Spec{DType::f32, {128, 64}, {1, -128}, 4});
  for (const char* text : {"bool[]", "f32[128,64]", "c64[2,3]:[0,-1]@4", "i8[0]@1"}) {
    CHECK(to_string(parse_spec(text)) == text);
  }
  CHECK(to_string(parse_spec("f32[2,1,3]:[3,7,1]@256")) == "f32[2,1,3]");
}

TEST_CASE("a bad spec is refused with its cause", "[compiler]") {
  const auto message = [](ErrorKind kind, const char* text) { return error_of(kind, [&] { parse_spec(text); }); };
  CHECK(message(ErrorKind::syntax, "f32[2;3]") ==
        "expected ',' or ']' in this spec, whose form is f32[128,64] or f32[128,64]:[1,128]@4\n  f32[2;3]\n       ^");
  CHECK(message(ErrorKind::syntax, "f32").starts_with("expected '['"));
  CHECK(message(ErrorKind::syntax, "f32[2,]").starts_with("expected a number"));
  CHECK(message(ErrorKind::syntax, "f32[99999999999999999999]").starts_with("expected a smaller number"));
  CHECK(message(ErrorKind::syntax, "f32[2]x").starts_with("expected the end"));
  CHECK(message(ErrorKind::shape, "f32[2,-3]") == "the spec has the negative extent -3 on axis 1");
  CHECK(message(ErrorKind::limit, "i8[0,4294967296,4294967296]") ==
        "the spec has the shape [0,4294967296,4294967296], which is past the limit of 2^56 elements");
  CHECK(message(ErrorKind::argument, "f32[2,3]:[1]") == "the spec has rank 2 but a list of strides of length 1");
  CHECK(message(ErrorKind::limit, "f32[2]:[-9223372036854775808]") ==
        "the spec has the strides [-9223372036854775808], which span more than the limit of 2^56 elements");
  CHECK(message(ErrorKind::argument, "c128[2]@4") ==
        "the spec has an alignment of 4, but c128 needs a power of two that is at least 8");
  CHECK(message(ErrorKind::argument, "f32[2]@12").starts_with("the spec has an alignment of 12"));
}

TEST_CASE("layouts give their strides and their bytes", "[compiler]") {
  CHECK(row_major_strides({2, 0, 4}) == Strides{4, 4, 1});
  CHECK(column_major_strides({2, 3, 4}) == Strides{1, 2, 6});
  CHECK(ir::element_count({}) == 1);
  CHECK(ir::byte_range(parse_spec("f32[2,3]")) == ir::ByteRange{0, 24});
  CHECK(ir::byte_range(parse_spec("f32[2,3,9]:[-10,2,0]")) == ir::ByteRange{-40, 20});
  CHECK(ir::byte_range(parse_spec("f32[2,0]:[-10,2]")) == ir::ByteRange{});
}

}  // namespace
}  // namespace ricci::test
