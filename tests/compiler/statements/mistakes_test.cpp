#include <algorithm>
#include <random>

#include "compiler/interface.hpp"
#include "compiler/syntax/statements.hpp"
#include "compiler/syntax/text.hpp"
#include "compiler/syntax/tokens.hpp"
#include "tests/compiler/statements/building.hpp"

namespace ricci::test {
namespace {

struct Case {
  std::string_view marked;  ///< The program, with a '`' before each place that must have a caret.
  std::string_view names;
  std::string_view cause;  ///< A part of the message's first line.
};

std::string message_of(ErrorKind kind, std::string_view text, std::string_view names = "") {
  return error_of(kind, [&] { built(text, names); });
}

void check_refused(ErrorKind kind, const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    std::string text;
    std::string carets;
    for (const char byte : each.marked) {
      if (byte == '`') {
        carets.resize(text.size(), ' ');
        carets += '^';
      } else {
        text += byte;
      }
    }
    INFO(text);
    const std::string message = message_of(kind, text, each.names);
    const std::size_t end = std::min(message.find('\n'), message.size());
    INFO(message);
    CHECK(message.find(each.cause) < end);
    CHECK(message.substr(end) == (carets.empty() ? "" : fmt::format("\n  {}\n  {}", text, carets)));
  }
}

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  for (std::size_t done = 0; done < count; ++done) text += piece;
  return text;
}

constexpr std::string_view vector = "x=f32[3]";
constexpr std::string_view matrix = "A=f32[3,3]";
constexpr std::string_view both = "A=f32[3,3] x=f32[3]";

TEST_CASE("a malformed program is refused with a caret", "[compiler][statements]") {
  check_refused(ErrorKind::syntax, {
                                       {"# =", "", "the program has no statement"},
                                       {"y =`", "", "expected a value but the statement ends"},
                                       {"y = 1 + `* 2", "", "expected a value but found '*'"},
                                       {"y `== 1", "", "expected '=', '+=', '-=' or '*='"},
                                       {"`2 = y", "", "expected the name of a tensor"},
                                       {"y = z `= 1", "", "equality is written '=='"},
                                       {"y = `(1 + 2", "", "'(' is never closed"},
                                       {"y = `(1; z = 2)", "", "'(' is never closed"},
                                       {"y = 1`)", "", "')' closes nothing"},
                                       {"y = x`[0`)", "", "'[' is closed by ')'"},
                                       {"y = (1`, 2)", "", "expected an operator or ')'"},
                                       {"y = 1 `$ 2", "", "'$' is not part of the language"},
                                       {"y = 1 `< 2 `<= 3", "", "comparisons do not chain"},
                                       {"`pi = 3", "", "'pi', which is a reserved word"},
                                       {"y = `nan[0]", "", "'nan', which is a reserved word"},
                                       {"y[i] = i where i `<= 3", "", "where i < 100"},
                                       {"y[i] = i where i < 3,`", "", "expected an index"},
                                       {"y = sum[`k+1](1)", "", "a reduction takes bare indices"},
                                       {"y = `size(x[0], 0)", vector, "size takes the name of a tensor and an axis"},
                                       {"y = `pad(x[0])", vector, "pad takes one access and a fill value"},
                                       {"y = `pad(2*x[0], 0)", vector, "pad takes one access and a fill value"},
                                   });
  CHECK(message_of(ErrorKind::syntax, "y = \xE9") == "the expression is not valid UTF-8\n  y = ?\n      ^");
  CHECK(error_of(ErrorKind::syntax, [] { compiler::interface_of("y = ("); }) ==
        "'(' is never closed\n  y = (\n      ^");
}

TEST_CASE("the habits of other notations get Ricci's spelling", "[compiler][statements]") {
  check_refused(ErrorKind::syntax,
                {
                    {"C`(i, j) = A[i,j]", matrix, "write C[i, j]"},
                    {"C[i,j] = `A(i,j)", matrix, "square brackets, as in A[i,j]"},
                    {"C[i,j] = A[i]`[j]", matrix, "as in A[i,j]"},
                    {"C[i,j] `:= A[i,j]", matrix, "an assignment is written '='"},
                    {"x[i] `/= 2", vector, "T[i] = T[i] / (...)"},
                    {"y[i] = A[i,`:]", matrix, "give every axis an index"},
                    {"y[i] = A[i,k] `@ x[k]", both, "a product is written with '*'"},
                    {"y[i] = A[i,k] `x[k]", both, "a product is written with '*'"},
                    {"y[i] = `x[i](2)", vector, "a product is written with '*'"},
                    {"y[i] = 2`x[i]", vector, "a product is written 2*x"},
                    {"y = 1 + 2`j", "", "an imaginary number ends in i"},
                    {"y = 1 `− 2", "", "a minus is written '-'"},
                    {"y = true `& false", "", "'&&'"},
                    {"y = true `or false", "", "'||'"},
                    {"y = `where(true, 1, 2)", "", "select(condition, a, b)"},
                    {"y = `sum(x[k])", vector, "as in sum[k](...)"},
                    {"y = `max(x[k])", vector, "max takes 2 arguments but was given 1: a reduction names its indices"},
                    {"y[i] = x[i`/2]", vector, "divides with '//'"},
                });
  check_refused(ErrorKind::shape,
                {{"C[ij] = `A[ij]", matrix, "A has rank 2 but 1 subscript: commas separate indices, as in A[i,j]"}});
  check_refused(ErrorKind::type, {{"y[i] = x[`2i]", vector, "a multiple of i is written 2*i"}});
}

TEST_CASE("an unknown, unbound or unused name is refused", "[compiler][statements]") {
  check_refused(ErrorKind::syntax, {
                                       {"y = `rleu(1)", "", "unknown function rleu: did you mean relu?"},
                                       {"y = `Exp(1)", "", "did you mean exp?"},
                                       {"y = `require(true, 1)", "", "unknown function require"},
                                       {"y = `atan2(1)", "", "atan2 takes 2 arguments but was given 1"},
                                       {"y = `f32()", "", "f32 takes 1 argument but was given 0"},
                                       {"y = `argmx[k](x[k])", vector, "did you mean argmax?"},
                                       {"y = `median[k](x[k])", vector, "unknown reduction median"},
                                       {"y = `argmax[i,j](A[i,j])", matrix, "argmax takes one index but was given 2"},
                                       {"y = `sum[](1)", "", "sum takes one or more indices"},
                                   });
  check_refused(ErrorKind::argument,
                {
                    {"y[i] = `X[i]", vector, "X is neither given nor assigned before it is read: did you mean x?"},
                    {"y = 2 * `alpha", "", "alpha is neither given nor assigned"},
                    {"`y += 1", "", "y is neither given nor assigned"},
                    {"y = 1", vector, "x is given, but the program does not use it"},
                    {"y[n] = n where n < 2", "n=1", "n is given, but the program does not use it"},
                    {"`x[i] = 1", vector, "x is given as an input, but is assigned before anything reads it"},
                    {"`n += 1", "n=1", "n is given as a plain number, so it cannot be assigned"},
                    {"y = x", "x=f32[] x=1", "x is given twice"},
                    {"total = 1", "-> totl", "totl is asked for, but no statement assigns it: did you mean total?"},
                    {"y = 1", "-> y y", "y is asked for twice"},
                    {"y[i] = 1", "-> y=f32[2]:[0]", "y may overlap itself"},
                });
  const auto request_error = [](const compiler::Request& request) {
    return error_of(ErrorKind::argument, [&] { compiler::build_program("y[i] = i where i < n", request); });
  };
  CHECK(request_error({.inputs = specs("f32[]")}).starts_with("index statements take their tensors by name"));
  CHECK(request_error({.dtype = DType::f64}).starts_with("the dtype option is for einsum strings"));
  CHECK(request_error({.outputs = {Spec{}, Spec{}}}) == "the program has 1 output but was given 2");
  CHECK(request_error({.scalars = {{"n", DType::i64}}}).starts_with("n stands in a subscript or a bound, so the plan"));
}

TEST_CASE("an index that no one sum covers is refused", "[compiler][statements]") {
  check_refused(ErrorKind::syntax,
                {
                    {"s[i] = exp(A[i,`k]) + 1", matrix, "write sum[k](exp(A[i,k]))"},
                    {"s[i] = A[i,`k] + x[k]", both, "write sum[k](A[i,k] + x[k])"},
                    {"s[i] = A[i,k]*x[k] + x[`k]", both, "write sum[k](x[k])"},
                    {"s = sum[k](x[k]) + `k", vector, "index k is not on the left"},
                    {"x[i] += A[i,`k]", both, "write sum[k](A[i,k])"},
                    {"s[i] = exp(A[i,`k]*x[k]) * x[`k]", both, "k is summed inside one factor and free in another"},
                    {"s = x[`k] * x[k] / sum[`k](x[k])", vector, "k is summed inside one factor and free in another"},
                    {"s[`i] = sum[`i](x[i])", vector, "index i is already taken by the left side"},
                    {"s = sum[`k](max[`k](x[k]))", vector, "index k is already taken by a reduction"},
                    {"s = sum[`k,`k](x[k])", vector, "index k is already taken by a reduction"},
                    {"B[`i,`i] = x[i]", vector, "index i is already taken by the left side"},
                });
}

TEST_CASE("a subscript or a bound of another form is refused", "[compiler][statements]") {
  check_refused(ErrorKind::syntax,
                {
                    {"y[i,j] = x[i`*j]", vector, "a subscript holds only"},
                    {"y[i] = x[`p[i] + 1]", "x=f32[3] p=i32[2]", "assign the positions to an integer tensor"},
                    {"y[i] = x[`abs(i)]", vector, "a subscript holds only"},
                    {"y[i] = x[i `% 0]", vector, "must be a positive constant"},
                    {"y[i] = x[i `// -1]", vector, "must be a positive constant"},
                    {"y[i,j] = x[i `// j]", vector, "must be a positive constant"},
                    {"y[`0] = 1", "", "a subscript on the left is a bare index"},
                    {"y[`i+1] = x[i]", vector, "a subscript on the left is a bare index"},
                    {"y[`p[i]] = 1", "p=i32[2]", "a subscript on the left is a bare index"},
                    {"y[i,j] = 1 where i < 2, j < `i", "", "a bound is a constant"},
                    {"y[i] = 1 where i < `n", "n=i64[]", "a bound is a constant"},
                    {"y[i] = size(x, `i)", vector, "an axis is a constant"},
                    {"y[i] = x[i] where `j < 2", vector, "the statement has no such index"},
                    {"y[i] = 1 where `i < 2, `i < 3", "", "index i has two bounds"},
                });
  check_refused(ErrorKind::type,
                {
                    {"y = x[`1.0]", vector, "1.0 is f64"},
                    {"y[i] = x[`x[i]]", vector, "x is f32, and only an integer can stand in a subscript"},
                    {"y[i] = x[i + `s]", "x=f32[3] s=0.5", "s is f64, and only an integer can stand in a subscript"},
                    {"y[i] = 1 where i < `s", "s=0.5", "it must be an integer"},
                });
}

TEST_CASE("shapes that do not fit are refused with a caret", "[compiler][statements]") {
  check_refused(
      ErrorKind::shape,
      {
          {"C[i,j] = A[i,`k] * B[`k,j]", "A=f32[2,64] B=f32[48,2]", "index k is 64 in A (axis 1) but 48 in B (axis 0)"},
          {"y[i] = x[`i] * z[`i]", "x=f32[3] z=f32[1]", "index i is 3 in x (axis 0) but 1 in z (axis 0)"},
          {"y = sum[k](x[`k]) + sum[k](z[`k])", "x=f32[3] z=f32[4]", "index k is 3 in x"},
          {"y = `x", vector, "x has rank 1 but 0 subscripts"},
          {"y[i] = `n[i]", "n=1", "n is a plain number"},
          {"y = size(x, `1)", vector, "x has no axis 1"},
          {"y[`i] = i", "", "nothing gives index i an extent"},
          {"y[`i] = x[i % 3]", vector, "nothing gives index i an extent"},
          {"y[i] = 1 where i < `-1", "", "the bound of i is -1"},
          {"y[i] = x[i] - x[`i-1]", vector,
           "reaches -1, outside axis 0 of x, whose extent is 3: to read a fill value there, write pad(x[i-1], 0)"},
          {"y[i] = select(i > 0, x[`i-1], 0)", vector, "reaches -1"},
          {"y[i] = x[`3 - i]", vector, "reaches 3"},
          {"y = x[`-1]", vector, "reaches -1"},
          {"y[i] = x[`i] where i < 4", vector, "reaches 3"},
          {"y[i] = z[i] * x[`i % 4]", "x=f32[3] z=f32[9]", "reaches 3"},
          {"y[i] = x[i] * x[`i+k] * x[k]", vector, "reaches 4"},
          {"y[`2*i + j] = A[i,j]", matrix, "the factor of i must be 3, not 2"},
          {"y[`4*i + j] = A[i,j]", matrix, "the factor of i must be 3, not 4"},
          {"y[`2*i] = x[i]", vector, "the factor of i must be 1, not 2"},
          {"`x[i] = x[i+1]", vector, "x already has the shape [3], but this statement gives it [2]"},
          {"`x[i,j] = x[i]", vector, "x already has rank 1, but is assigned with 2 subscripts"},
          {"`y[i] = x[i]", "x=f32[3] -> y=f32[4]", "y is given with the shape [4], but this statement gives it [3]"},
          {"`x[i] += 1", "x=f32[3] -> x=f32[4]", "x is given with the shape [4]"},
          {"`y[i] = x[i]", "x=f32[3] -> y=f32[]", "y is given with rank 0"},
          {"y = max[`k](x[k])", "x=f32[0]", "max has no value over index k, whose extent is 0"},
          {"y = argmin[`k](k) where k < 0", "", "argmin has no value over index k"},
      });
}

TEST_CASE("types that do not fit are refused with a caret", "[compiler][statements]") {
  check_refused(ErrorKind::type,
                {
                    {"y = `max(z, 0)", "z=c64[]", "'max' is not defined for complex values"},
                    {"y = `max[k](z[k])", "z=c64[2]", "'max' is not defined for complex values"},
                    {"y = `logsumexp[k](z[k])", "z=c64[2]", "'logsumexp' is not defined for complex values"},
                    {"y = z `< 0", "z=c64[]", "'<' is not defined for complex values"},
                    {"y = `floor(1i)", "", "'floor' is not defined for complex values"},
                    {"y = `f32(z)", "z=c64[]", "would drop an imaginary part"},
                    {"`x *= 1i", "x=f32[]", "would drop an imaginary part"},
                    {"`y = z", "z=c64[] -> y=f64[]", "would drop its imaginary part"},
                    {"y = p `- p", "p=bool[]", "'-' is not defined for bools"},
                    {"y = a + `128", "a=i8[]", "128 does not fit i8"},
                    {"y = a + `-1", "a=u64[]", "-1 does not fit u64"},
                    {"y = `2 * 100 * a", "a=i8[]", "200 does not fit i8"},
                    {"y = a + `9223372036854775808", "a=i64[]", "9223372036854775808 does not fit i64"},
                    {"y = a`^-1", "a=i8[]", "an integer has no negative power"},
                    {"y = `18446744073709551616", "", "fits no integer type"},
                    {"y = `1e999", "", "outside the range of f64"},
                });
}

TEST_CASE("a program of several lines is quoted by the lines that matter", "[compiler][statements]") {
  CHECK(message_of(ErrorKind::shape, "# Two.\r\ns = 1\r\ny[α] = x[α] *\r\n\tz[α]\r\n", "x=f32[2] z=f32[3]") ==
        "index α is 2 in x (axis 0) but 3 in z (axis 0)\n"
        "  line 3: y[α] = x[α] *\n"
        "                   ^\n"
        "  line 4:  z[α]\n"
        "             ^");
  CHECK(message_of(ErrorKind::syntax, "y = 1\n + 2") ==
        "expected a statement but found '+': to go on from the line before, move this to the end of that line\n"
        "  line 2:  + 2\n"
        "           ^");
  CHECK(message_of(ErrorKind::syntax, "y = 1 +\n") == "expected a value but the statement ends\n  y = 1 +\n         ^");
}

TEST_CASE("a program past a limit is refused, and one at it is not", "[compiler][statements]") {
  check_refused(ErrorKind::limit,
                {
                    {"y = 2`^63", "", "leaves the range of i64"},
                    {"y = (-9223372036854775807 - 1) `// -1", "", "leaves the range of i64"},
                    {"y[i] = x[4 `* (2^62 * i)]", vector, "leaves the range of i64"},
                    {"y[i] = x[`2^62 * i % 3] where i < 3", vector, "this subscript leaves the range of i64"},
                    {"y[i] = pad(A[`i + 2^55, 0], 0)", matrix, "more than 2^56 elements from A"},
                    {"y[i] = 1 where i < `2^57", "", "an extent is from 0 to 2^56"},
                    {"`y[i,j] = 1 where i < 2^40, j < 2^40", "", "past the limit of 2^56 elements"},
                });
  const auto limit_error = [](const std::string& text) { return message_of(ErrorKind::limit, text, "p=i8[1]"); };
  const std::size_t most = syntax::max_nesting - 1;
  CHECK(built("y = " + repeated("(", most) + "1" + repeated(")", most), "").definitions.size() == 2);
  for (const std::string& value : {repeated("(", 9999) + "1" + repeated(")", 9999), repeated("-", 9999) + "1",
                                   repeated("1^", 9999) + "1", repeated("1%", 9999) + "1"}) {
    CHECK(limit_error("y = " + value).starts_with("brackets and operators nest deeper than the limit of 200\n"));
  }
  CHECK(limit_error("y = " + repeated("p[", 40) + "0" + repeated("]", 40)).starts_with("written out, this has more"));
  CHECK(built("y = -1" + repeated("+1", syntax::max_tokens / 2 - 2), "").definitions.size() == 2);
  CHECK(limit_error("y = 1" + repeated("+1", syntax::max_tokens / 2 - 1)).starts_with("the program has more names"));
  CHECK(limit_error("y = 1" + repeated(" ", syntax::max_text_bytes)).ends_with("but the limit is 1048576"));
}

TEST_CASE("a program with slips in it is built rightly or refused", "[compiler][statements]") {
  const std::vector<std::string> programs = {
      "y [ i ] = A [ i , k ] * x [ k ] + pad ( x [ p [ i ] ] , n ) where i < 2",
      "y [ 3 * i + j ] = max [ k ] ( A [ ( i + n ) % 3 , k ] ^ 2 ) / x [ j ] - p [ i // 2 ]",
      "s = sum [ k ] ( p [ k ] > n ) ; x [ i ] += select ( s , A [ i , i ] , size ( A , 1 ) )",
  };
  const std::vector<std::string> words =
      split("i j k n s x A p 0 1 2 1i 0.5 true 9223372036854775807 + - * / // % ^ < && ! , ; = min any u64 pad", ' ');
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    std::vector<std::string> pieces = split(programs[random() % programs.size()], ' ');
    for (int slip = 0; slip <= trial % 2; ++slip) pieces[random() % pieces.size()] = words[random() % words.size()];
    const std::string text = fmt::format("{}", fmt::join(pieces, " "));
    try {
      built(text, "A=f32[3,3] x=f16[3] p=u8[3] n=1");
      ++accepted;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::internal) FAIL(text << ": " << error.what());
    }
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace ricci::test
