#include <algorithm>

#include "compiler/frontend/interface.hpp"
#include "tests/compiler/statements/building.hpp"

namespace ricci::test {
namespace {

/// All definitions but the copies into outputs.
std::string work(std::string_view text, std::string_view names = "") {
  const ir::Program program = built(text, names);
  Lines lines;
  for (const ir::Definition& definition : program.definitions) {
    if (program.tensors[definition.result].role != ir::Role::output) lines.push_back(to_string(program, definition));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

/// The spec of the last output.
std::string result(std::string_view text, std::string_view names = "") {
  const ir::Program program = built(text, names);
  return to_string(spec_of(program.tensors[program.definitions.back().result]));
}

std::size_t height(const ir::Scalar& scalar) {
  std::size_t most = 0;
  for (const ir::Scalar& argument : arguments_of(scalar)) most = std::max(most, height(argument));
  return most + 1;
}

TEST_CASE("operators bind as documented", "[compiler][statements]") {
  const std::string names = "a=f32[] b=f32[]";
  CHECK(work("y = a - b - a * b / a", names) == "y[] = a[] - b[] - a[] * b[] / a[]");
  CHECK(work("y = -a^-b**a", names) == "y[] = -pow(a[], -pow(b[], a[]))");
  CHECK(work("y = a * b // a * b % a", names) == "y[] = a[] * b[] // a[] * b[] % a[]");
  CHECK(work("y = p || !q && p", "p=bool[] q=bool[]") == "y[] = p[] || !q[] && p[]");
  CHECK(work("y = a + 1 < b && a", names) == "y[] = (a[] + 1 < b[]) && (a[] != 0)");
  CHECK(work("a -= b - a", names) == "a[] = a[] - (b[] - a[])");
  CHECK(work("a *= b + 1", names) == "a[] = a[] * (b[] + 1)");
}

TEST_CASE("a program may be laid out as people save it", "[compiler][statements]") {
  const std::string expected = work("a[i] = x[i] + 1; b[i] = max(a[i], 2) where i < 2", "x=f32[3]");
  for (const char* text : {
           "\uFEFF# a = comment; \xFF\r\na[i]\t=\u00A0x[i] + 1 # more\r\n\r\nb[i] = max(a[i], 2) where i < 2\r\n",
           "a[i] =\n x[i] +\n\n 1\rb[\ni] = max(a[i],\n 2\n) where\n i < 2",
           ";a[i]=x[i]+1;;b[i]=max(a[i],2)where i<2;",
       }) {
    CHECK(work(text, "x=f32[3]") == expected);
  }
}

TEST_CASE("any word may be a name", "[compiler][statements]") {
  CHECK(work("int[for] = class[for] * 重み", "class=f32[2] 重み=0.5") == "int[for] = class[for] * f32(重み)");
  CHECK(work("x\u0302'[α_1] = _x''[α_1]", "_x''=f32[2]") == "x\u0302'[α_1] = _x''[α_1]");
  CHECK(work("sum = mean[mean](mean[mean]) + exp(exp)", "mean=f32[2] exp=f32[]") ==
        "mean0[] = mean[mean](mean[mean]); sum[] = mean0[] + exp(exp[])");
}

TEST_CASE("the interface lists what a program reads and assigns", "[compiler][statements]") {
  const compiler::Interface names =
      compiler::interface_of("T[i] += a * A[i,k] * x[k + n]; s = sum[j](T[j] * j); y[i] = s * size(B, 0) where i < m");
  CHECK(names.read == Lines{"T", "a", "A", "x", "B", "m"});
  CHECK(names.fixed == Lines{"k", "n", "m"});
  CHECK(names.assigned == Lines{"T", "s", "y"});
  CHECK(names.result == "y");
  CHECK(compiler::is_program("y = 1"));
  CHECK_FALSE(compiler::is_program("ij->i"));
  CHECK_FALSE(compiler::is_program(chain(2)));
}

TEST_CASE("the tensors are inputs, words of scalars, outputs and temporaries", "[compiler][statements]") {
  CHECK(to_string(
            built("E[i] = x[i] * a; x[i] = E[i] * b; s = z * n", "x=bf16[2] z=1i n=2 a=0.5 b=true -> s x=f16[2]")) ==
        "x: bf16[2]\nreal(z): f64[]\nimag(z): f64[]\nn: i64[]\na: f64[]\nb: i64[]\ns: c128[]\nx: f16[2]\n"
        "E: f32[2]\nx: f32[2]\ns: c128[]\n"
        "E[i] = f32(x[i]) * f32(a)\nx[i] = E[i] * f32(bool(b))\ns[] = complex(real(z), imag(z)) * c128(n)\n"
        "s[] = s[]\nx[i] = x[i]\n");
}

TEST_CASE("an implicit sum covers the innermost product that repeats its index", "[compiler][statements]") {
  const std::string names = "A=f32[2,2] x=f32[2]";
  CHECK(work("y[i] = A[i,k]*x[k] + x[i]", names) == "sum0[i] = sum[k](A[i,k] * x[k]); y[i] = sum0[i] + x[i]");
  CHECK(work("y[i] = A[i,k]*x[k] + A[k,i]*x[k]", names) ==
        "sum0[i] = sum[k](A[i,k] * x[k]); sum1[i] = sum[k](A[k,i] * x[k]); y[i] = sum0[i] + sum1[i]");
  CHECK(work("y[i] = (A[i,k] + A[k,i]) * x[k]", names) == "sum0[i] = sum[k]((A[i,k] + A[k,i]) * x[k]); y[i] = sum0[i]");
  CHECK(work("y[i] = exp(x[k]*A[i,k]) * (x[k]*x[k])", names) ==
        "sum0[i] = sum[k](x[k] * A[i,k]); sum1[] = sum[k](x[k] * x[k]); y[i] = exp(sum0[i]) * sum1[]");
  CHECK(work("y[i] = A[i,k] / x[k]", names) == "sum0[i] = sum[k](A[i,k] / x[k]); y[i] = sum0[i]");
  CHECK(work("y[i] = A[i,k]*x[k] % 7", names) == "sum0[i] = sum[k](A[i,k] * x[k]); y[i] = sum0[i] % 7");
  CHECK(work("t = A[i,i]*x[i]", names) == "sum0[] = sum[i](A[i,i] * x[i]); t[] = sum0[]");
  CHECK(work("t = -A[i,i]*x[i]", names) == "sum0[] = sum[i](-A[i,i] * x[i]); t[] = sum0[]");
  CHECK(work("t = exp(A[i,i])", "A=f32[2,2]") == "sum0[] = sum[i](A[i,i]); t[] = exp(sum0[])");
  CHECK(work("t = x[k] * k", "x=f32[2]") == "sum0[] = sum[k](x[k] * f32(k)); t[] = sum0[]");
  CHECK(work("t = max[i](A[i,k]*x[k])", names) ==
        "sum0[i] = sum[k](A[i,k] * x[k]); max1[] = max[i](sum0[i]); t[] = max1[]");
  CHECK(work("t = x[k] * sum[j](A[k,j])", names) ==
        "sum0[k] = sum[j](A[k,j]); sum1[] = sum[k](x[k] * sum0[k]); t[] = sum1[]");
  CHECK(work("t = pad(A[i,i+1], 9)", "A=f32[2,2]") == "sum0[] = sum[i](pad(A[i,i + 1], 9)); t[] = sum0[]");
}

TEST_CASE("a word in a subscript is an index unless it names one integer", "[compiler][statements]") {
  CHECK(work("y[i] = A[i,k] * x[k]", "A=f32[2,3] x=f32[3] k=1") == "y[i] = A[i,1] * x[1]");
  CHECK(work("k = 2.0; y = x[k] * x[k]", "x=f32[3]") == "k[] = 2; sum1[] = sum[k](x[k] * x[k]); y[] = sum1[]");
  CHECK(work("k = 2; y = x[k]", "x=f32[3]") == "k[] = 2; y[] = x[2]");
  CHECK(work("s = k; y[k] = x[k]", "x=f32[3] k=1") == "s[] = k; y[k] = x[k]");
}

TEST_CASE("a subscript is a load's where it can be, and a guarded load's where it must", "[compiler][statements]") {
  CHECK(work("y[i] = x[size(x,0) - 1 - 2*(i + n)]", "x=f32[9] n=1") == "y[i] = x[-2*i + 6]");
  CHECK(work("y[i] = x[2^3 - -7 // 2 + -7 % 4] where i < 1", "x=f32[14]") == "y[i] = x[13]");
  CHECK(work("y[i] = x[(i + 1) % 3] where i < 9", "x=f32[3]") == "y[i] = x[(i + 1) % 3]");
  CHECK(work("y[i,j] = x[2*(i // 2 % 2) + j] where i < 9", "x=f32[4]") == "y[i,j] = x[2 * (i // 2 % 2) + j]");
  CHECK(work("y[i] = pad(x[i+1], 0) where i < 2", "x=f32[3]") == "y[i] = x[i + 1]");
  CHECK(work("y[i] = pad(x[i], 1) where i < 2", "x=f32[0]") == "y[i] = select(false, 0, 1)");
  CHECK(work("y[3*i + j] = i where i < 2, j < 3") == "y[i,j] = i; y[3*i + j] = y[i,j]");
  CHECK(
      built("\ny[i] = x[p[i]]", "x=f32[3] p=u8[2]").checks.faults ==
      Lines{
          "p holds a position outside axis 0 of x, whose extent is 3\n  line 2: y[i] = x[p[i]]\n                   ^"});
  CHECK(built("y[i] = x[p[i]] * x[p[i]]", "x=f32[3] p=u8[2]").checks.faults.size() == 1);
  CHECK(built("y[i] = pad(x[p[i]], 0)", "x=f32[3] p=u8[2]").checks.faults.empty());
}

TEST_CASE("extents follow the rules in their order", "[compiler][statements]") {
  CHECK(result("y[i] = a[i] + b[i] where i < 2", "a=f32[3] b=f32[4]") == "f32[2]");
  CHECK(result("y[i] = a[i+1] - a[i]", "a=f32[5]") == "f32[4]");
  CHECK(result("y[i] = a[i+1] - a[i]", "a=f32[1]") == "f32[0]");
  CHECK(result("y[i] = a[i+1] - a[i]", "a=f32[0]") == "f32[0]");
  CHECK(result("y[i] = a[i+n] - b[i]", "a=f32[3] b=f32[5] n=0") == "f32[3]");
  CHECK(result("y[i] = a[i] * b[i // 2]", "a=f32[5] b=f32[2]") == "f32[4]");
  CHECK(result("y[i] = a[i // 3]", "a=f32[5]") == "f32[15]");
  CHECK(result("y[i] = a[i % 8]", "a=f32[5]") == "f32[5]");
  CHECK(result("y[i] = a[2*i % 4] where i < 9", "a=f32[3]") == "f32[9]");
  CHECK(result("y[i] = a[1000*i % 5]", "a=f32[5] -> y=f32[7]") == "f32[7]");
  CHECK(result("y[i] = a[2*i + r] * w[r]", "a=f32[10] w=f32[3]") == "f32[4]");
  CHECK(result("y[i] = a[i + r] * w[r]", "a=f32[2] w=f32[5]") == "f32[0]");
  CHECK(result("y[i,j,k] = a[j + k] + a[i + j] + b[i + 1]", "a=f32[6] b=f32[4]") == "f32[3,4,3]");
  CHECK(result("y[i] = pad(a[i + r - 1], 0) * w[r]", "a=f32[6] w=f32[3] -> y=f32[9]") == "f32[9]");
  CHECK(result("y[i] = pad(a[i-1], 0)", "a=f32[6]") == "f32[6]");
  CHECK(result("y[i] = pad(a[i-1], 0)", "a=f32[6] -> y=f32[8]") == "f32[8]");
  CHECK(result("y[i] = pad(a[i], b[i])", "a=f32[2] b=f32[4]") == "f32[4]");
  CHECK(result("y[i] = pad(a[p[i-1]], 0)", "a=f32[2] p=i8[4]") == "f32[4]");
  CHECK(result("y[i] = a[i]; y[i] = i", "a=f32[3]") == "f32[3]");
  CHECK(result("y[2*i + j] = a[i]", "a=f32[3] -> y=f32[6]") == "f32[6]");
  CHECK(result("y[i*size(b,0) + j] = a[i] * b[j]", "a=f32[3] b=f32[0]") == "f32[0]");
  CHECK(result("y[i + 2*j, k + 7*l] = A[i,j,k,l]", "A=f32[2,3,4,1]") == "f32[6,4]");
}

TEST_CASE("an open index takes the largest range that stays in bounds", "[compiler][statements]") {
  for (const std::int64_t scale : {-3, -1, 1, 2}) {
    for (const std::int64_t divisor : {1, 3}) {
      for (std::int64_t start = 0; start < 5 * divisor; ++start) {
        std::int64_t count = 0;
        while (scale * count + start >= 0 && (scale * count + start) / divisor < 5) ++count;
        const std::string text = fmt::format("y[i] = a[({}*i + {}) // {}]", scale, start, divisor);
        INFO(text);
        CHECK(result(text, "a=f32[5]") == fmt::format("f32[{}]", count));
      }
    }
  }
}

TEST_CASE("types are promoted as in NumPy 2", "[compiler][statements]") {
  struct Case {
    std::string_view value;
    std::string_view a;
    std::string_view type;
  };
  // clang-format off
  const std::vector<Case> cases = {
      {"a[i] + 1", "u8", "u8"},            {"a[i] + 1", "bool", "i64"},            {"a[i] + true", "bool", "bool"},
      {"a[i] + 1.0", "i8", "f64"},         {"a[i] + 1e300", "f16", "f16"},         {"a[i] + 1i", "bf16", "c64"},
      {"a[i] + 1i", "f64", "c128"},        {"a[i] + 1i", "i8", "c128"},            {"a[i] + size(a,0)", "i8", "i8"},
      {"a[i] + i", "i8", "i64"},           {"a[i] + i", "u64", "f64"},             {"a[i] + i", "f16", "f16"},
      {"a[i] + (i > 0)", "i8", "i8"},      {"a[i] + i / 2", "f32", "f32"},         {"a[i] + sqrt(i)", "f32", "f32"},
      {"a[i] + f32(1)", "f16", "f32"},     {"a[i] + bf16(1)", "f16", "f32"},       {"a[i] + f32(1)", "i32", "f64"},
      {"a[i] / 2", "i8", "f64"},           {"a[i] / 2 * f32(1)", "i8", "f32"},     {"a[i] // 2", "i8", "i8"},
      {"a[i] // a[i]", "bool", "i8"},      {"a[i] ^ 2", "i16", "i16"},             {"a[i] * 10^-3", "f32", "f32"},
      {"exp(a[i])", "i8", "f64"},          {"exp(a[i])", "bf16", "bf16"},          {"floor(a[i])", "u8", "u8"},
      {"abs(a[i])", "c64", "f32"},         {"abs(a[i])", "f16", "f16"},            {"complex(a[i], 0)", "f16", "c64"},
      {"lround(a[i])", "f16", "i64"},      {"isnan(a[i])", "bf16", "bool"},        {"!a[i]", "c64", "bool"},
      {"select(a[i], 1, 0.5)", "f32", "f64"}, {"a[i] * select(i, 1, 0.5)", "f32", "f32"}, {"pad(a[i], 0.5)", "i8", "f64"},
      {"a[i] + sum[k](a[k])", "i8", "i64"}, {"a[i] * sum[k](a[k])", "bool", "i64"}, {"a[i] + a[k]*a[k]", "bool", "bool"},
      {"a[i] + mean[k](a[k])", "i8", "f64"}, {"a[i] + logsumexp[k](a[k])", "f16", "f16"},
      {"a[i] > 0 && any[k](a[k])", "f32", "bool"}, {"a[i] + argmax[k](a[k])", "f32", "f64"},
      {"a[i] * 18446744073709551615", "u64", "u64"}, {"a[i] + -9223372036854775808", "i64", "i64"},
  };
  // clang-format on
  for (const Case& each : cases) {
    INFO(each.value << " of " << each.a);
    CHECK(result(fmt::format("y[i] = {}", each.value), fmt::format("a={}[2]", each.a)) ==
          fmt::format("{}[2]", each.type));
  }
}

TEST_CASE("every conversion is a cast, in its place", "[compiler][statements]") {
  CHECK(work("y = a * a * x", "a=i8[] x=f64[]") == "y[] = f64(a[]) * f64(a[]) * x[]");
  CHECK(work("y = (a * a) * x + a", "a=i8[] x=f64[]") == "y[] = f64(a[] * a[]) * x[] + f64(a[])");
  CHECK(work("y = a + a + x", "a=i8[] x=f64[]") == "y[] = f64(a[] + a[]) + x[]");
  CHECK(work("y = bf16(x) * 0.1", "x=f64[]") == "y[] = f32(bf16(x[])) * 0.1");
  CHECK(work("y = 1 / 4 * x + (2^10 - 1) + sqrt(.25e2) + 1e300", "x=f32[]") == "y[] = 0.25 * x[] + 1023 + 5 + inf");
  CHECK(work("y = x * (1 - a)", "x=f32[] a=0.5") == "y[] = x[] * f32(1 - a)");
  CHECK(work("x += n", "x=i8[] n=i32[]") == "x[] = i8(i32(x[]) + n[])");
  CHECK(work("y = s < u", "s=i8[] u=u64[]") == "y[] = select(s[] < 0, true, u64(s[]) < u[])");
  CHECK(work("y = u <= s", "s=i8[] u=u64[]") == "y[] = select(s[] < 0, false, u[] <= u64(s[]))");
}

TEST_CASE("an integer that is known only at run time is checked then", "[compiler][statements]") {
  const ir::Checks checks = built("y = (x + n) * n + (n - 1) + m * z", "x=u8[] z=f32[] m=1 n=1").checks;
  REQUIRE(checks.fits.size() == 1);
  CHECK(checks.fits[0].scalar == 1);
  CHECK(checks.fits[0].type == DType::u8);
  REQUIRE(checks.faults.size() == 1);
  CHECK(checks.faults[0].starts_with("(n - 1) does not fit u8"));
}

TEST_CASE("a long run is a shallow tree with the same signs", "[compiler][statements]") {
  std::string text = "y = x";
  std::int64_t expected = 0;
  for (std::int64_t term = 1; term < 10000; ++term) {
    const bool subtracts = term % 3 == 0 || term % 7 == 0;
    text += fmt::format("{}{}", subtracts ? '-' : '+', term);
    expected += subtracts ? -term : term;
  }
  const ir::Scalar body = built(text, "x=i64[]").definitions.front().body;
  CHECK(height(body) < 50);
  const std::function<std::int64_t(const ir::Scalar&)> value = [&](const ir::Scalar& node) -> std::int64_t {
    if (const auto* constant = std::get_if<ir::Constant>(&node.node)) return std::get<std::int64_t>(constant->value);
    if (load_of(node)) return 0;
    const std::int64_t sign = as_call(node, ir::Function::subtract) != nullptr ? -1 : 1;
    return value(arguments_of(node)[0]) + sign * value(arguments_of(node)[1]);
  };
  CHECK(value(body) == expected);
}

}  // namespace
}  // namespace ricci::test
