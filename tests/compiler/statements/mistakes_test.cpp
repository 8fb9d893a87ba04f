#include <algorithm>
#include <random>

#include "compiler/frontend/interface.hpp"
#include "compiler/frontend/syntax/statements.hpp"
#include "compiler/frontend/syntax/tokens.hpp"
#include "compiler/support/text.hpp"
#include "tests/compiler/statements/building.hpp"

namespace ricci::test {
namespace {

std::string message_of(ErrorKind kind, std::string_view text, std::string_view names = "") {
  return error_of(kind, [&] { built(text, names); });
}

/// `marked` is a program with a '`' before each place that must have a caret. `cause` is a part of the message.
template <ErrorKind Kind>
void check_mistake(std::string_view marked, std::string_view names, std::string_view cause) {
  std::string text;
  std::string carets;
  for (const char byte : marked) {
    if (byte == '`') {
      carets.resize(text.size(), ' ');
      carets += '^';
    } else {
      text += byte;
    }
  }
  const std::string message = message_of(Kind, text, names);
  INFO(text << " gave " << message);
  const std::size_t end = std::min(message.find('\n'), message.size());
  CHECK(message.find(cause) < end);
  CHECK(message.substr(end) == (carets.empty() ? "" : fmt::format("\n  {}\n  {}", text, carets)));
}

constexpr auto bad_syntax = check_mistake<ErrorKind::syntax>;
constexpr auto bad_shape = check_mistake<ErrorKind::shape>;
constexpr auto bad_type = check_mistake<ErrorKind::type>;
constexpr auto bad_argument = check_mistake<ErrorKind::argument>;
constexpr auto past_limit = check_mistake<ErrorKind::limit>;

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  for (std::size_t done = 0; done < count; ++done) text += piece;
  return text;
}

constexpr std::string_view vector = "x=f32[3]";
constexpr std::string_view matrix = "A=f32[3,3]";
constexpr std::string_view both = "A=f32[3,3] x=f32[3]";

TEST_CASE("a malformed program is refused with a caret", "[compiler][statements]") {
  bad_syntax("# =", "", "the program has no statement");
  bad_syntax("y =`", "", "expected a value but the statement ends");
  bad_syntax("y = 1 + `* 2", "", "expected a value but found '*'");
  bad_syntax("y `== 1", "", "expected '=', '+=', '-=', '*=' or '/='");
  bad_syntax("`2 = y", "", "expected the name of a tensor");
  bad_syntax("y = z `= 1", "", "equality is written '=='");
  bad_syntax("y = `(1 + 2", "", "'(' is never closed");
  bad_syntax("y = `(1; z = 2)", "", "'(' is never closed");
  bad_syntax("y = 1`)", "", "')' closes nothing");
  bad_syntax("y = x`[0`)", "", "'[' is closed by ')'");
  bad_syntax("y = (1`, 2)", "", "expected an operator or ')'");
  bad_syntax("y = 1 `$ 2", "", "'$' is not part of the language");
  bad_syntax("y = 1 `< 2 `<= 3", "", "comparisons do not chain");
  bad_syntax("`pi = 3", "", "'pi', which is a reserved word");
  bad_syntax("y = `nan[0]", "", "'nan', which is a reserved word");
  bad_syntax("y[i] = i where i `== 3", "", "where i < 100");
  bad_syntax("y[i] = i where i < 3,`", "", "the statement ends");
  bad_syntax("y = sum[`k+1](1)", "", "a reduction takes bare indices");
  bad_syntax("y = `size(x[0], 0)", vector, "size takes the name of a tensor and an axis");
  bad_syntax("y = `pad(x[0])", vector, "pad takes one access and a fill value");
  bad_syntax("y = `pad(2*x[0], 0)", vector, "pad takes one access and a fill value");
  CHECK(message_of(ErrorKind::syntax, "y = \xE9") == "the expression is not valid UTF-8\n  y = ?\n      ^");
  CHECK(error_of(ErrorKind::syntax, [] { compiler::interface_of("y = ("); }) ==
        "'(' is never closed\n  y = (\n      ^");
}

TEST_CASE("the habits of other notations get Ricci's spelling", "[compiler][statements]") {
  bad_syntax("C`(i, j) = A[i,j]", matrix, "write C[i, j]");
  bad_syntax("C[i,j] = `A(i,j)", matrix, "square brackets, as in A[i,j]");
  bad_syntax("C[i,j] = A[i]`[j]", matrix, "as in A[i,j]");
  bad_syntax("C[i,j] `:= A[i,j]", matrix, "an assignment is written '='");
  bad_shape("y[i] = x[`-i]", vector, "size(x, 0) - 1");
  bad_syntax("y[i] = A[i,`:]", matrix, "give every axis an index");
  bad_syntax("y[i] = A[i,k] `@ x[k]", both, "a product is written with '*'");
  bad_syntax("y[i] = A[i,k] `x[k]", both, "a product is written with '*'");
  bad_syntax("y[i] = `x[i](2)", vector, "a product is written with '*'");
  bad_syntax("y[i] = 2`x[i]", vector, "a product is written 2*x");
  bad_syntax("y = 1 + 2`j", "", "an imaginary number ends in i");
  bad_syntax("y = 1.0`f", "", "a number has no suffix for its type");
  bad_syntax("y = np`.exp(1)", "", "a function stands alone");
  bad_syntax("C[i,j] = A[i,j]`'", matrix, "a transpose swaps indices");
  bad_syntax("C[i,j] = A[i `j]", matrix, "commas separate indices");
  bad_syntax("y = sum[k] `x[k]", vector, "as in sum[k](x[k])");

  bad_syntax("y = `float(1)", "", "unknown function float: write f32(x) or f64(x)");
  bad_syntax("y = `maximum(1, 2)", "", "write max(a, b)");
  bad_syntax("y = 1 `− 2", "", "a minus is written '-'");
  bad_syntax("y = true `& false", "", "'&&'");
  bad_syntax("y = true `or false", "", "'||'");
  bad_syntax("y = `where(true, 1, 2)", "", "select(condition, a, b)");
  bad_syntax("y = `sum(x[k])", vector, "as in sum[k](...)");
  bad_syntax("y = `max(x[k])", vector, "max takes 2 arguments but was given 1: a reduction names its indices");
  bad_syntax("y[i] = x[i`/2]", vector, "divides with '//'");
  bad_shape("C[ij] = `A[ij]", matrix, "A has rank 2 but 1 subscript: commas separate indices, as in A[i,j]");
  bad_type("y[i] = x[`2i]", vector, "a multiple of i is written 2*i");
}

TEST_CASE("an unknown, unbound or unused name is refused", "[compiler][statements]") {
  bad_syntax("y = `rleu(1)", "", "unknown function rleu: did you mean relu?");
  bad_syntax("y = `Exp(1)", "", "did you mean exp?");
  bad_syntax("y = `require(true, 1)", "", "unknown function require");
  bad_syntax("y = `atan2(1)", "", "atan2 takes 2 arguments but was given 1");
  bad_syntax("y = `f32()", "", "f32 takes 1 argument but was given 0");
  bad_syntax("y = `argmx[k](x[k])", vector, "did you mean argmax?");
  bad_syntax("y = `median[k](x[k])", vector, "unknown reduction median");
  bad_syntax("y = `argmax[i,j](A[i,j])", matrix, "argmax takes one index but was given 2");
  bad_syntax("y = `sum[](1)", "", "sum takes one or more indices");
  bad_argument("y[i] = `X[i]", vector, "X is neither given nor assigned before it is read: did you mean x?");
  bad_argument("y = 2 * `alpha", "", "alpha is neither given nor assigned");
  bad_argument("`y += 1", "", "y is neither given nor assigned");
  bad_argument("y = 1", vector, "x is given, but the program does not use it");
  bad_argument("y = `a * `b * a", "a=1 b=2 c=3", "c is given, but the program does not use it: it reads only a, b");
  bad_argument("y[n] = n where n < 2", "n=1", "n is given, but the program does not use it");
  bad_argument("`x[i] = 1", vector, "x is given as an input, but is assigned before anything reads it");
  bad_argument("`n += 1", "n=1", "n is given as a plain number, so it cannot be assigned");
  bad_argument("y = x", "x=f32[] x=1", "x is given twice");
  bad_argument("total = 1", "-> totl", "totl is asked for, but no statement assigns it: did you mean total?");
  bad_argument("y = 1", "-> y y", "y is asked for twice");
  bad_argument("y[i] = 1", "-> y=f32[2]:[0]", "y may overlap itself");
  const auto request_error = [](const compiler::Request& request) {
    return error_of(ErrorKind::argument, [&] { compiler::build_program("y[i] = i where i < n", request); });
  };
  CHECK(request_error({.inputs = specs("f32[]")}).starts_with("index statements take their tensors by name"));
  CHECK(request_error({.dtype = DType::f64}).starts_with("the dtype option is for einsum strings"));
  CHECK(request_error({.outputs = {Spec{}, Spec{}}}) == "the program has 1 output but was given 2");
  CHECK(request_error({.scalars = {{"n", DType::i64}}}).starts_with("n stands in a subscript or a bound, so the plan"));
}

TEST_CASE("an index that no one sum covers is refused", "[compiler][statements]") {
  bad_syntax("s[i] = exp(A[i,`k]) + 1", matrix, "write sum[k](exp(A[i,k]))");
  bad_syntax("s[i] = A[i,`k] + x[k]", both, "write sum[k](A[i,k] + x[k])");
  bad_syntax("s[i] = A[i,k]*x[k] + x[`k]", both, "write sum[k](x[k])");
  bad_syntax("s = sum[k](x[k]) + `k", vector, "index k is not on the left");
  bad_syntax("x[i] += A[i,`k]", both, "write sum[k](A[i,k])");
  bad_syntax("s[i] = exp(A[i,`k]*x[k]) * x[`k]", both, "k is summed inside one factor and free in another");
  bad_syntax("s = x[`k] * x[k] / sum[`k](x[k])", vector, "k is summed inside one factor and free in another");
  bad_syntax("s[`i] = sum[`i](x[i])", vector, "index i is already taken by the left side");
  bad_syntax("s = sum[`k](max[`k](x[k]))", vector, "index k is already taken by a reduction");
  bad_syntax("s = sum[`k,`k](x[k])", vector, "index k is already taken by a reduction");
}

TEST_CASE("a subscript or a bound of another form is refused", "[compiler][statements]") {
  bad_syntax("y[i,j] = x[i`*j]", vector, "a subscript holds only");

  bad_syntax("y[i] = x[`abs(i)]", vector, "a subscript holds only");
  bad_syntax("y[i] = x[i `% 0]", vector, "must be a positive constant, but it is 0");
  bad_syntax("y[i] = x[i `// -1]", vector, "must be a positive constant");
  bad_syntax("y[i,j] = x[i `// j]", vector, "must be a positive constant");
  bad_syntax("y[`p[i]] = 1", "p=i32[2]", "a subscript on the left is a constant plus multiples");
  bad_syntax("y[i,j] = 1 where i < 2, j < `i", "", "a bound is a constant");
  bad_syntax("y[i] = 1 where i < `n", "n=i64[]", "a bound is a constant");
  bad_syntax("y[i] = size(x, `i)", vector, "an axis is a constant");
  bad_syntax("y[i] = x[i] where `j < 2", vector, "the statement has no such index");
  bad_syntax("y[i] = 1 where `i < 2, `i < 3", "", "index i has two bounds");
  bad_type("y = x[`1.0]", vector, "1.0 is f64");
  bad_type("y[i] = x[`x[i]]", vector, "x is f32, and only an integer can stand in a subscript");
  bad_type("y[i] = x[i + `s]", "x=f32[3] s=0.5", "s is f64, and only an integer can stand in a subscript");
  bad_type("y[i] = 1 where i < `s", "s=0.5", "it must be an integer");
}

TEST_CASE("a part is assigned only in a tensor that has a value, and only once", "[compiler][statements]") {
  for (const char* text :
       {"y[`0] = 1", "y[`i+1] = x[i]", "y[`2*i] = x[i]", "y[`i] = i where 0 < i < 3", "B[i,`i] = x[i]"}) {
    bad_shape(text, vector, "has no value yet");
  }
  bad_shape("`x[i+j] += 1 where i < 2, j < 2", vector, "reaches an element of x twice");
  bad_syntax("x[`n] = x[n-1]", "x=f32[3] n=2", "for that one position write n+0");
  bad_shape("x[`3] = x[0]", vector, "reaches 3, outside axis 0 of x");
}

TEST_CASE("shapes that do not fit are refused with a caret", "[compiler][statements]") {
  bad_shape("C[i,j] = A[i,`k] * B[`k,j]", "A=f32[2,64] B=f32[48,2]",
            "index k is 64 in A (axis 1) but 48 in B (axis 0)");
  bad_shape("y[i] = x[`i] * z[`i]", "x=f32[3] z=f32[1]", "index i is 3 in x (axis 0) but 1 in z (axis 0)");
  bad_shape("y = sum[k](x[`k]) + sum[k](z[`k])", "x=f32[3] z=f32[4]", "index k is 3 in x");
  bad_shape("y = `x", vector, "x has rank 1 but 0 subscripts");
  bad_shape("y[i] = `n[i]", "n=1", "n is a plain number");
  bad_shape("y = size(x, `1)", vector, "x has no axis 1");
  bad_shape("y[`i] = i", "", "nothing gives index i an extent");
  bad_shape("y[`i] = x[i % 3]", vector, "nothing gives index i an extent");
  bad_shape("y[i] = 1 where i < `-1", "", "the bound of i is -1");
  bad_shape("y[i] = x[i] - x[`i-1]", vector,
            "reaches -1, outside axis 0 of x, whose extent is 3: to read a fill value there, write pad(x[i-1], 0)");
  bad_shape("y[i] = select(i > 0, x[`i-1], 0)", vector, "reaches -1");
  bad_shape("y[i] = x[`3 - i]", vector, "reaches 3");
  bad_shape("y = x[`-1]", vector, "none counts from the end: the last position is size(x, 0) - 1");
  bad_shape("y[i] = x[`i] where i < 4", vector, "reaches 3");
  bad_shape("y[i] = z[i] * x[`i % 4]", "x=f32[3] z=f32[9]", "may reach 3");
  bad_shape("y[i] = x[i] * x[`i+k] * x[k]", vector, "reaches 4");
  bad_shape("y[`2*i + j] = A[i,j]", matrix, "the factor of i must be 3, not 2");
  bad_shape("y[`4*i + j] = A[i,j]", matrix, "the factor of i must be 3, not 4");

  bad_shape("`x[i] = x[i+1]", vector, "x already has the shape [3], but this statement gives it [2]");
  bad_shape("`x[i,j] = x[i]", vector, "x already has rank 1, but is assigned with 2 subscripts");
  bad_shape("`y[i] = x[i]", "x=f32[3] -> y=f32[4]", "y is given with the shape [4], but this statement gives it [3]");
  bad_shape("`x[i] += 1", "x=f32[3] -> x=f32[4]", "x is given with the shape [4]");
  bad_shape("`y[i] = x[i]", "x=f32[3] -> y=f32[]", "y is given with rank 0");
  bad_shape("y = max[`k](x[k])", "x=f32[0]", "max has no value over index k, whose extent is 0");
  bad_shape("y = argmin[`k](k) where k < 0", "", "argmin has no value over index k");
}

TEST_CASE("types that do not fit are refused with a caret", "[compiler][statements]") {
  bad_type("y = `max(z, 0)", "z=c64[]", "'max' is not defined for complex values");
  bad_type("y = `max[k](z[k])", "z=c64[2]", "'max' is not defined for complex values");
  bad_type("y = `logsumexp[k](z[k])", "z=c64[2]", "'logsumexp' is not defined for complex values");
  bad_type("y = z `< 0", "z=c64[]", "'<' is not defined for complex values");
  bad_type("y = `floor(1i)", "", "'floor' is not defined for complex values");
  bad_type("y = `f32(z)", "z=c64[]", "would drop an imaginary part");
  bad_type("`x *= 1i", "x=f32[]", "would drop an imaginary part");
  bad_type("`y = z", "z=c64[] -> y=f64[]", "would drop an imaginary part");
  bad_type("`x += 0.5", "x=i8[]", "would truncate the value");
  bad_type("y = p `- p", "p=bool[]", "'-' is not defined for bools");
  bad_type("y = a + `128", "a=i8[]", "128 does not fit i8");
  bad_type("y = a + `-1", "a=u64[]", "-1 does not fit u64");
  bad_type("y = `2 * 100 * a", "a=i8[]", "200 does not fit i8");
  bad_type("y = a + `9223372036854775808", "a=i64[]", "9223372036854775808 does not fit i64");
  bad_type("y = a`^-1", "a=i8[]", "an integer has no negative power");
  bad_type("y = `18446744073709551616", "", "fits no integer type");
  bad_type("y = `1e999", "", "outside the range of f64");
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
  past_limit("y = 2`^63", "", "leaves the range of i64");
  past_limit("y = (-9223372036854775807 - 1) `// -1", "", "leaves the range of i64");
  past_limit("y[i] = x[4 `* (2^62 * i)]", vector, "leaves the range of i64");
  past_limit("y[i] = x[`2^62 * i % 3] where i < 3", vector, "this subscript leaves the range of i64");
  past_limit("y[i] = pad(A[`i + 2^55, 0], 0)", matrix, "more than 2^56 elements from A");
  past_limit("y[i] = 1 where i < `2^57", "", "an extent is from 0 to 2^56");
  past_limit("`y[i,j] = 1 where i < 2^40, j < 2^40", "", "past the limit of 2^56 elements");
  const auto limit_error = [](const std::string& text) { return message_of(ErrorKind::limit, text, "p=i8[1]"); };
  const std::size_t most = syntax::max_nesting - 1;
  CHECK(built("y = " + repeated("(", most) + "1" + repeated(")", most), "").definitions.size() == 2);
  for (const std::string& value : {repeated("(", 9999) + "1" + repeated(")", 9999), repeated("-", 9999) + "1",
                                   repeated("1^", 9999) + "1", repeated("1%", 9999) + "1"}) {
    CHECK(limit_error("y = " + value).starts_with("brackets and operators nest deeper than the limit of 200\n"));
  }
  CHECK(limit_error("y = " + repeated("f16(", 40) + "1" + repeated(" > 0.1) * 2", 40))
            .starts_with("written out, this has more"));
  CHECK(built("y = -1" + repeated("+1", syntax::max_tokens / 2 - 2), "").definitions.size() == 2);
  CHECK(limit_error("y = 1" + repeated("+1", syntax::max_tokens / 2 - 1)).starts_with("the program has more names"));
  CHECK(limit_error("y = 1" + repeated(" ", max_text_bytes)).ends_with("but the limit is 1048576"));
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
