#include "ricci/operations.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "compiler/ir/function.hpp"
#include "reference/functions.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci {
namespace {

using test::counting;
using test::Floats;
using Complex = std::complex<double>;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// The values of `element` at each position of a matrix, in row-major order.
template <class Element>
Floats table(int rows, int columns, Element element) {
  Floats values;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) values.push_back(static_cast<float>(element(i, j)));
  }
  return values;
}

template <class Term>
int sum_of(int count, Term term) {
  int sum = 0;
  for (int k = 0; k < count; ++k) sum += term(k);
  return sum;
}

Tensor poisoned(const Shape& shape, Device device) {
  return Tensor::from_values(Floats(counting(shape).size(), not_a_number), shape, device);
}

Tensor floats(const Floats& values, Device device) { return Tensor::from_values(values, {std::ssize(values)}, device); }

DEVICE_TEST_CASE(permutes, "permute transposes, scales and broadcasts") {
  const Tensor b = poisoned({3, 2}, device);
  permute(2, {counting({2, 3}, device), "ij", Unary::neg}, {b, "ji"});
  CHECK(b.to_vector<float>() == table(3, 2, [](int j, int i) { return -2 * (3 * i + j); }));
  permute(0.5, {counting({1, 3}, device), "αβ"}, {b, "β α"});
  CHECK(b.to_vector<float>() == table(3, 2, [](int j, int) { return 0.5 * j; }));
}

TEST_CASE("permute takes diagonals, strided views and its own destination", "[runtime]") {
  const Tensor a = counting({3, 3}, test::cpu_device());
  const Tensor b = Tensor::zeros<float>({3, 4});
  permute(1, {a, "ii"}, {b.as_strided({3, 2}, {-4, 2}, 8), "ij"});
  CHECK(b.to_vector<float>() == Floats{8, 0, 8, 0, 4, 0, 4, 0, 0, 0, 0, 0});
  permute(1, {a, "ij"}, {a, "ji"});
  CHECK(a.to_vector<float>() == table(3, 3, [](int i, int j) { return 3 * j + i; }));
}

float combined(Combiner combiner, float x, float y) {
  if (combiner == Combiner::sum) return x + y;
  if (combiner == Combiner::product) return x * y;
  return combiner == Combiner::max ? std::max(x, y) : std::min(x, y);
}

TEST_CASE("elementwise and reduce take every combiner", "[runtime]") {
  const Combiner f = GENERATE(Combiner::sum, Combiner::product, Combiner::max, Combiner::min);
  const Combiner g = f == Combiner::max ? Combiner::sum : Combiner::max;
  const Tensor a = counting({4, 3}, test::cpu_device());
  const Tensor b = counting({4});
  const Tensor d = poisoned({3, 4}, Device::cpu());
  const auto pair = [&](int i, int j) {
    return combined(f, static_cast<float>(2 * (3 * j + i)), static_cast<float>(3 * j * j));
  };

  elementwise(2, {a, "ji"}, f, 3, {b, "j", Unary::abs2}, {d, "ij"});
  CHECK(d.to_vector<float>() == table(3, 4, pair));
  elementwise(2, {a, "ji"}, f, 3, {b, "j", Unary::abs2}, g, 5, {counting({3, 4}), "ij"}, {d, "ij"});
  CHECK(d.to_vector<float>() ==
        table(3, 4, [&](int i, int j) { return combined(g, pair(i, j), static_cast<float>(5 * (4 * i + j))); }));

  reduce(2, f, {a, "jk", Unary::neg}, 3, {b, "j"}, {b, "j"});
  CHECK(b.to_vector<float>() == table(1, 4, [&](int, int j) {
          const auto first = static_cast<float>(-3 * j);
          return 2 * combined(f, combined(f, first, first - 1), first - 2) - first;
        }));
}

DEVICE_TEST_CASE(contracts, "contract adds to C, and never reads it if beta is 0") {
  const Tensor a = counting({5, 3}, device);
  const Tensor b = counting({4, 5}, device);
  const Tensor c = poisoned({3, 4}, device);
  const auto product = [](int m, int n) { return sum_of(5, [&](int k) { return (3 * k + m) * (5 * n + k); }); };
  contract(1, {a, "km"}, {b, "nk"}, 0, {c, "mn"}, {c, "mn"});
  CHECK(c.to_vector<float>() == table(3, 4, product));
  contract(2, {a, "km", Unary::neg}, {b, "nk"}, 5, {c, "mn"}, {c, "mn"});
  CHECK(c.to_vector<float>() == table(3, 4, [&](int m, int n) { return 3 * product(m, n); }));
}

DEVICE_TEST_CASE(reduces, "reduce finds the largest magnitude") {
  const Tensor d = poisoned({}, device);
  reduce(2, Combiner::max, {floats({1, -7, 3}, device), "i", Unary::abs}, {d, ""});
  CHECK(d.item<float>() == 14);
}

TEST_CASE("a term whose factor is 0 is 0", "[runtime]") {
  const Tensor a = floats({-1, 2}, test::cpu_device());
  const Tensor bad = poisoned({2}, Device::cpu());
  const Tensor d = poisoned({2}, Device::cpu());
  elementwise(1, {a, "i"}, Combiner::max, 0.0, {bad, "i"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{0, 2});
  reduce(0, Combiner::sum, {bad, "k"}, 3, {a, "i"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{-3, 6});
  permute(Complex(), {bad, "i"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{0, 0});
}

TEST_CASE("new factors and new letters need no new plan", "[runtime]") {
  const Tensor a = counting({2, 2}, test::cpu_device());
  const Tensor d = poisoned({2, 2}, Device::cpu());
  contract(1, {a, "ik"}, {a, "kj"}, 1, {a, "ij"}, {d, "ij"});
  const std::uint64_t plans = cache_statistics().plans_built;
  contract(0.5, {a, "ab"}, {a, "bc"}, -2.0F, {a, "ac"}, {d, "ac"});
  CHECK(cache_statistics().plans_built == plans);
  CHECK(d.to_vector<float>() == Floats{1, -0.5, -1, -0.5});
}

TEST_CASE("summed labels may be empty, stretched, or in one operand", "[runtime]") {
  const Tensor d = poisoned({2}, test::cpu_device());
  contract(1, {counting({2, 0}), "ik"}, {counting({1}), "k"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{0, 0});
  contract(1, {floats({2}, Device::cpu()), "k"}, {counting({2, 3}), "ik"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{6, 24});
  contract(1, {counting({2, 3}), "ik"}, {counting({4}), "l"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{18, 72});
  reduce(1, Combiner::product, {counting({0}), "k"}, {d, "i"});
  CHECK(d.to_vector<float>() == Floats{1, 1});
}

TEST_CASE("typed operations work in the destination's type if that is wider", "[runtime]") {
  const Tensor bytes = Tensor::from_values<std::int8_t>({100, 100, 100}, {3}, test::cpu_device());
  const Tensor total = Tensor::zeros<std::int32_t>({});
  contract(2, {bytes, "k"}, {bytes, "k"}, {total, ""});
  CHECK(total.item<std::int32_t>() == 60'000);

  const Tensor wide = Tensor::zeros<double>({});
  reduce(1, Combiner::sum, {floats({0x1p30F, 1}, Device::cpu()), "k"}, {wide, ""});
  CHECK(wide.item<double>() == 0x1p30 + 1);

  const Tensor z = Tensor::from_values<Complex>({{1, 2}, {3, -1}}, {2});
  const Tensor norm = Tensor::zeros<Complex>({});
  contract(Complex(0, 1), {z, "k", Unary::conj}, {z, "k"}, {norm, ""});
  CHECK(norm.item<Complex>() == Complex(0, 15));
  reduce(1, Combiner::max, {z, "k", Unary::abs2}, {wide, ""});
  CHECK(wide.item<double>() == 10);
}

TEST_CASE("outer, trace and tensordot agree with plain loops", "[runtime]") {
  const Tensor a = counting({2, 3, 2}, test::cpu_device());
  const Tensor b = counting({3, 2, 4});
  const Tensor d = poisoned({2, 4}, Device::cpu());

  outer({counting({4}), "j", Unary::neg}, {counting({2}), "i"}, {d, "ij"});
  CHECK(d.to_vector<float>() == table(2, 4, [](int i, int j) { return -i * j; }));
  CHECK(outer(a, b).shape() == Shape{2, 3, 2, 3, 2, 4});
  CHECK(outer(a, b).to_vector<float>() == table(12, 24, std::multiplies()));

  CHECK(trace(counting({3, 3})).item<float>() == 12);
  CHECK(trace(a, 0, -1).to_vector<float>() == Floats{7, 11, 15});
  trace({counting({4, 3, 3, 2}), "jkki"}, {d, "ij"});
  CHECK(d.to_vector<float>() == table(2, 4, [](int i, int j) { return 3 * (18 * j + i) + 24; }));

  const Floats by_count =
      table(2, 4, [](int i, int j) { return sum_of(6, [&](int k) { return (6 * i + k) * (4 * k + j); }); });
  CHECK(tensordot(a, b).to_vector<float>() == by_count);
  tensordot_into(a, b, 2, d);
  CHECK(d.to_vector<float>() == by_count);
  const Floats by_lists = table(2, 4, [](int i, int j) {
    return sum_of(6, [&](int k) { return (6 * (k % 2) + 2 * (k / 2) + i) * (4 * k + j); });
  });
  CHECK(tensordot(a, b, {0, -2}, {1, 0}).to_vector<float>() == by_lists);
  tensordot_into(a, b, {1, 0}, {0, 1}, d);
  CHECK(d.to_vector<float>() == by_lists);
  CHECK(tensordot(a, Tensor::zeros<double>({3}), {1}, {0}).spec().dtype == DType::f64);
}

DEVICE_TEST_CASE(differences, "adjacent_difference looks left or right, in place or not") {
  const Tensor a = Tensor::from_values(Floats{1, 4, 9, 16, 25, 36}, {2, 3}, device);
  const Tensor d = poisoned({3, 2}, device);
  adjacent_difference({a, "ij"}, "i", {d, "ji"}, Side::right, Binary::add);
  CHECK(d.to_vector<float>() == Floats{17, 16, 29, 25, 45, 36});
  adjacent_difference({a, "ij"}, "j", {a, "ij"});
  CHECK(a.to_vector<float>() == Floats{1, 3, 5, 16, 9, 11});
}

TEST_CASE("adjacent_difference takes long, short and empty axes", "[runtime]") {
  const int length = GENERATE(0, 1, 300'001);
  const Tensor a = counting({length}, test::cpu_device());
  adjacent_difference({a, "i"}, "i", {a, "i"}, Side::right);
  CHECK((a.to_vector<float>() == table(1, length, [&](int, int i) { return i + 1 < length ? -1 : i; })));
}

/// The functions of so many arguments that a user can spell, in the order of the table.
std::vector<ir::Function> functions_of(std::size_t arity) {
  std::vector<ir::Function> functions;
  for (const ir::Signature& row : ir::signatures()) {
    if (row.arity == arity && (row.is_callable || (arity == 2 && !row.symbol.empty()))) {
      functions.push_back(row.function);
    }
  }
  return functions;
}

void check_near(Complex actual, ir::Function function, const std::vector<reference::Wide>& arguments) {
  const Complex expected(reference::value_of(function, DType::f64, arguments));
  INFO(ir::name_of(function) << " gives " << actual << ", not " << expected);
  CHECK((std::isnan(expected.real()) ? std::isnan(actual.real())
                                     : std::abs(actual - expected) <= 1e-14 * std::abs(expected)));
}

TEST_CASE("Unary and Binary name every function, and mean it", "[runtime]") {
  const std::vector<double> values{0.3, 2.5, 2.5, -0.7, 1.9};
  const Tensor a = Tensor::from_values(values, {5}, test::cpu_device());
  const Tensor d = Tensor::zeros<Complex>({5});
  std::uint8_t number = 0;
  for (const ir::Function function : functions_of(1)) {
    permute(1, {a, "i", static_cast<Unary>(++number)}, {d, "i"});
    for (std::size_t i = 0; i < values.size(); ++i) check_near(d.to_vector<Complex>()[i], function, {values[i]});
  }
  number = 0;
  for (const ir::Function function : functions_of(2)) {
    adjacent_difference({a, "i"}, "i", {d, "i"}, Side::left, static_cast<Binary>(number++));
    for (std::size_t i = 1; i < values.size(); ++i) {
      check_near(d.to_vector<Complex>()[i], function, {values[i], values[i - 1]});
    }
  }
}

TEST_CASE("no type and function of a typed operation reaches the compiler as a mistake", "[runtime]") {
  const DType type = GENERATE(DType::boolean, DType::u8, DType::c64);
  const Tensor a = Tensor::zeros(type, {0}, test::cpu_device());  // With no elements, no kernel is compiled.
  const auto check = [](const auto& call) {
    std::string message;
    try {
      call();
    } catch (const Error& error) {
      message = error.what();
    }
    CAPTURE(message);
    CHECK((message.empty() || test::mentions(message, "A ") || test::mentions(message, "result of f")));
    CHECK_FALSE(test::mentions(message, "i0"));
  };
  for (std::uint8_t op = 0; op <= static_cast<std::uint8_t>(Unary::softsign); ++op) {
    check([&] { permute(1, {a, "i", static_cast<Unary>(op)}, {a, "i"}); });
    check([&] { adjacent_difference({a, "i", static_cast<Unary>(op)}, "i", {a, "i"}); });
  }
  for (std::uint8_t f = 0; f <= static_cast<std::uint8_t>(Binary::remainder); ++f) {
    check([&] { adjacent_difference({a, "i"}, "i", {a, "i"}, Side::left, static_cast<Binary>(f)); });
  }
}

TEST_CASE("a typed operation's errors speak of its own arguments", "[runtime]") {
  const Tensor a = counting({2, 3}, test::cpu_device());
  const Tensor v = counting({2});
  const Tensor z = Tensor::zeros<Complex>({2});
  const Tensor bytes = Tensor::zeros<std::uint8_t>({2});
  const Tensor fixed = view(v.data(), DType::f32, {2});

  CHECK_REFUSED(permute(1, {a, "i"}, {v, "i"}), shape, "A has rank 2, but 1 label: \"i\"");
  CHECK_REFUSED(permute(1, {a, "i,j"}, {v, "i"}), syntax, "each label of A must be one letter");
  CHECK_REFUSED(permute(1, {v, "\xff"}, {v, "i"}), syntax, "the labels of A are not UTF-8");
  CHECK_REFUSED(permute(1, {v, std::string(65, 'i')}, {v, "i"}), limit, "A has more than 64 labels");
  CHECK_REFUSED(permute(1, {a, "pq"}, {v, "p"}), shape, "A has the label q, but B has not");
  CHECK_REFUSED(permute(1, {v, "i"}, {a, "ii"}), shape, "B has the label i twice");
  CHECK_REFUSED(permute(1, {a, "ii"}, {v, "i"}), shape, "label i is 2 in A (axis 0) but 3 in A (axis 1)");
  CHECK_REFUSED(permute(1, {v, "i"}, {counting({1}), "i"}), shape, "label i is 1 in B (axis 0) but 2 in A (axis 0)");
  CHECK_REFUSED(permute(1, {v, "i"}, {fixed, "i"}), argument, "B");
  CHECK_REFUSED(permute(300, {bytes, "i"}, {bytes, "i"}), type, "alpha");
  CHECK_REFUSED(permute(1, {v, "i", static_cast<Unary>(200)}, {v, "i"}), argument,
                "200 is not a value of ricci::Unary");
  CHECK_REFUSED(permute(Complex(0, 1), {v, "i"}, {v, "i"}), type, "alpha is complex, but B is f32");
  CHECK_REFUSED(permute(1, {z, "i", Unary::erf}, {z, "i"}), type, "erf is not defined for complex values, and A is");
  CHECK_REFUSED(elementwise(1, {v, "i"}, Combiner::max, 1, {z, "i"}, {z, "i"}), type, "C is complex");
  CHECK_REFUSED(reduce(1, Combiner::min, {counting({0}), "k"}, {v, "i"}), shape, "no min over label k");
  CHECK_REFUSED(contract(1, {a, "mk"}, {v, "k"}, {v, "m"}), shape, "label k is 3 in A (axis 1) but 2 in B (axis 0)");
  CHECK_REFUSED(contract(1, {v, "k"}, {v, "k"}, 0, {v, "k"}, {v, "m"}), shape, "C has the label k, but D has not");
  CHECK_REFUSED(outer({v, "i"}, {v, "j"}, {v, "i"}), shape, "B has the label j, but D has not");
  CHECK_REFUSED(trace({a, "ij"}, {v, "i"}), shape, "A has the label j once");
  CHECK_REFUSED(trace(a), shape, "axis 0 of A is summed with axis 1 of A, but their extents are 2 and 3");
  CHECK_REFUSED(trace(a, 1, -1), argument, "axis 1 of A is named twice");
  CHECK_REFUSED(tensordot(a, v), shape, "cannot sum over 2 axes: A has rank 2 and B has rank 1");
  CHECK_REFUSED(tensordot(a, v, {0}, {-2}), shape, "B has rank 1, so no axis -2");
  CHECK_REFUSED(tensordot(a, v, {0, 1}, {0}), argument, "2 for A but 1 for B");
  CHECK_REFUSED(tensordot_into(a, v, {0}, {0}, v), shape, "the result has the shape [3], but D has [2]");
  CHECK_REFUSED(adjacent_difference({v, "i"}, "j", {v, "i"}), shape, "A has no label j");
  CHECK_REFUSED(adjacent_difference({a, "ij"}, "ij", {a, "ij"}), syntax, "`along` must be one label");
  CHECK(v.to_vector<float>() == Floats{0, 1});
}

}  // namespace
}  // namespace ricci
