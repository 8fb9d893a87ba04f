#include <Eigen/Core>
#include <array>
#include <complex>
#include <span>
#include <unsupported/Eigen/CXX11/Tensor>

#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

template <class T>
concept Viewable = requires { view(std::declval<T>()); };

/// The members of a `std::mdspan` with `layout_stride`, which C++20 lacks.
struct StridedSpan {
  const float* first;
  std::array<int, 2> extents;
  std::array<int, 2> strides;

  static constexpr std::size_t rank() { return 2; }
  const float* data_handle() const { return first; }
  int extent(std::size_t axis) const { return extents.at(axis); }
  int stride(std::size_t axis) const { return strides.at(axis); }
};

TEST_CASE("a view of a contiguous range shares its elements", "[runtime][views]") {
  Floats values = {1, 2, 3, 4, 5, 6};
  CHECK(view(values).spec() == view(values.data(), {6}).spec());
  CHECK(view(values).data() == values.data());
  CHECK(view(values).writable());
  CHECK_FALSE(view(std::as_const(values)).writable());
  CHECK(view(std::span(values).subspan(4)).to_vector<float>() == Floats{5, 6});
  CHECK_FALSE(view(std::span<const float>(values)).writable());

  const std::array<std::complex<double>, 2> pair = {{{1, 2}, {3, 4}}};
  CHECK(view(pair).to_vector<std::complex<double>>().back() == std::complex<double>(3, 4));

  STATIC_REQUIRE_FALSE(Viewable<Floats>);  // It would dangle.
  STATIC_REQUIRE_FALSE(Viewable<std::vector<bool>&>);
}

TEST_CASE("a range takes a shape in either order, but none that reaches past it", "[runtime][views]") {
  const Floats values = {1, 2, 3, 4, 5, 6};
  CHECK(view(values, {2, 3}).to_vector<float>() == values);
  CHECK(view(values, {2, 3}, column_major_strides({2, 3})).to_vector<float>() == Floats{1, 3, 5, 2, 4, 6});
  CHECK(view(values, {6}).shape() == Shape{6});
  CHECK_REFUSED(view(values, {2, 4}), argument, "");
}

TEST_CASE("a view of an mdspan has its extents and strides", "[runtime][views]") {
  const Floats values = {0, 1, 2, 3, 4, 5, 6, 7};
  const Tensor tensor = view(StridedSpan{values.data(), {2, 2}, {1, 4}});
  CHECK(tensor.to_vector<float>() == Floats{0, 4, 1, 5});
  CHECK_FALSE(tensor.writable());
}

TEST_CASE("views of Eigen's matrices follow their layouts", "[runtime][views]") {
  Eigen::MatrixXf matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> by_rows = matrix;
  CHECK(view(matrix).data() == matrix.data());
  CHECK(view(matrix).to_vector<float>() == Floats{1, 2, 3, 4, 5, 6});
  CHECK(view(by_rows).to_vector<float>() == Floats{1, 2, 3, 4, 5, 6});
  CHECK_FALSE(view(by_rows).writable());
  CHECK(view(matrix.transpose()).to_vector<float>() == Floats{1, 4, 2, 5, 3, 6});
  CHECK(view(matrix.rightCols(2)).to_vector<float>() == Floats{2, 3, 5, 6});
  CHECK(view(matrix.row(1)).shape() == Shape{3});
  CHECK(view(matrix.row(1)).to_vector<float>() == Floats{4, 5, 6});
  CHECK(view(matrix.diagonal()).to_vector<float>() == Floats{1, 5});

  Eigen::VectorXf vector = matrix.col(2);
  CHECK(view(vector).to_vector<float>() == Floats{3, 6});
}

TEST_CASE("an einsum reads and writes Eigen's matrices and tensors in place", "[runtime][views]") {
  cpu_device();
  Eigen::Tensor<double, 3> by_columns(2, 3, 4);
  Eigen::Tensor<double, 3, Eigen::RowMajor> by_rows(4, 3, 5);
  std::iota(by_columns.data(), by_columns.data() + by_columns.size(), 1);
  std::iota(by_rows.data(), by_rows.data() + by_rows.size(), -20);
  Eigen::MatrixXd product = Eigen::MatrixXd::Zero(3, 5);
  einsum_into("ikl,lkj->ij", {view(by_columns), view(std::as_const(by_rows))}, view(product.topRows(2)));

  Eigen::MatrixXd expected = Eigen::MatrixXd::Zero(3, 5);
  for (int at = 0; at < 2 * 5 * 3 * 4; ++at) {
    const auto [i, j, k, l] = std::array{at / 60, at / 12 % 5, at / 4 % 3, at % 4};
    expected(i, j) += by_columns(i, k, l) * by_rows(l, k, j);
  }
  CHECK((product.array() == expected.array()).all());
}

TEST_CASE("nested arrays, temporary maps and any integers make views", "[runtime][views]") {
  std::array<std::array<float, 3>, 2> rows = {{{1, 2, 3}, {4, 5, 6}}};
  const float grid[2][1][2] = {{{1, 2}}, {{3, 4}}};  // NOLINT(*-avoid-c-arrays)
  CHECK(view(rows).shape() == Shape{2, 3});
  CHECK(view(grid).shape() == Shape{2, 1, 2});
  CHECK(view(grid).to_vector<float>() == Floats{1, 2, 3, 4});
  CHECK_FALSE(view(grid).writable());

  float* first = rows[0].data();
  CHECK(view(Eigen::Map<Eigen::MatrixXf>(first, 1, 3)).to_vector<float>() == Floats{1, 2, 3});
  CHECK(view(Eigen::TensorMap<Eigen::Tensor<float, 2>>(first, 3, 1)).shape() == Shape{3, 1});
  CHECK(view(first, {rows.size(), short{3}}).shape() == Shape{2, 3});
  CHECK(view(first, std::vector<unsigned>{3, 2}, std::array{1, 3}).to_vector<float>() == Floats{1, 4, 2, 5, 3, 6});
}

TEST_CASE("a tensor gives views of its parts, and of itself in other shapes", "[runtime][views]") {
  const Tensor a = counting({3, 4});
  CHECK(Tensor().size() == 0);
  CHECK(a.slice(1, 1, 4, 2).to_vector<float>() == Floats{1, 3, 5, 7, 9, 11});
  CHECK(a.select(1, 2).slice(0, 2, -1, -1).to_vector<float>() == Floats{10, 6, 2});
  CHECK(a.slice(0, 3, 3).shape() == Shape{0, 4});
  CHECK(a.permute({1, 0}).select(0, 1).to_vector<float>() == Floats{1, 5, 9});
  CHECK(a.reshape({2, -1, 3}).select(1, 1).to_vector<float>() == Floats{3, 4, 5, 9, 10, 11});
  CHECK(a.slice(1, 0, 4, 2).reshape({6}).to_vector<float>() == Floats{0, 2, 4, 6, 8, 10});
  CHECK(a.permute({1, 0}).reshape({2, 2, 3}).strides() == Strides{2, 1, 4});

  CHECK_REFUSED(a.slice(1, 2, 5), shape, "whose extent is 4");
  CHECK_REFUSED(a.slice(0, 0, 1, 0), argument, "step of 0");
  CHECK_REFUSED(a.select(2, 0), shape, "no axis 2");
  CHECK_REFUSED(a.select(0, -1), shape, "no position -1");
  CHECK_REFUSED(a.permute({0, 0}), shape, "each axis");
  CHECK_REFUSED(a.reshape({5, -1}), shape, "12 elements");
  CHECK_REFUSED(a.permute({1, 0}).reshape({12}), argument, "row-major copy");
}

TEST_CASE("views that share no element may both be written, and a write is never missed", "[runtime][views]") {
  cpu_device();
  Eigen::MatrixXf matrix = Eigen::MatrixXf::Zero(3, 2);
  run("a[j] = j + 1; b[j] = 10 * a[j]", {{"a", view(matrix.row(0))}, {"b", view(matrix.row(2))}});
  run("y[j] = a[j] + b[j]", {{"y", view(matrix.row(1))}, {"a", view(matrix.row(0))}, {"b", view(matrix.row(2))}});
  CHECK(view(matrix).to_vector<float>() == Floats{1, 2, 11, 22, 10, 20});

  CHECK_REFUSED(run("a[j] = 0; s = sum[i](b[i])", {{"a", view(matrix.row(0))}, {"b", view(matrix.col(0))}}), argument,
                "overlap");
  CHECK(matrix(0, 0) == 1);
}

DEVICE_TEST_CASE(layouts, "a new result has the layout that is asked for") {
  const Tensor by_rows = counting({2, 3}, device);
  const Tensor by_columns = counting({3, 2}, device).permute({1, 0});
  for (const Specialize specialize : {Specialize::always, Specialize::never}) {
    const auto strides = [&](const Tensor& operand, Layout layout) {
      const Options options{.specialize = specialize, .layout = layout};
      const Tensor squared = einsum("ij,ij->ij", {operand, operand}, options);
      const Tensor twin = run("y[i,j] = x[i,j]^2", {{"x", operand}}, options);
      CHECK(squared.to_vector<float>() == twin.to_vector<float>());
      CHECK(squared.strides() == twin.strides());
      return squared.strides();
    };
    CHECK(strides(by_columns, Layout::row_major) == Strides{3, 1});
    CHECK(strides(by_rows, Layout::column_major) == Strides{1, 2});
    CHECK(strides(by_rows, Layout::like_operands) == Strides{3, 1});
    CHECK(strides(by_columns, Layout::like_operands) == Strides{1, 2});
  }
}

TEST_CASE("no option is ignored", "[runtime][views]") {
  const Tensor a = counting({2, 3}, cpu_device());
  const Tensor made = einsum("ij->ij", {a}, {.outputs = {parse_spec("f64[2,3]:[1,2]")}});
  CHECK(made.strides() == Strides{1, 2});
  CHECK(made.to_vector<double>() == std::vector<double>{0, 1, 2, 3, 4, 5});
  CHECK_REFUSED(compile("ij->ji", {a.spec()}, {.threads = 2}), argument, "threads");
}

TEST_CASE("a view keeps its owner alive", "[runtime][views]") {
  auto values = std::make_shared<Floats>(Floats{1, 2, 3});
  const std::weak_ptr<Floats> watched = values;
  std::optional<Tensor> last = view(values->data(), DType::f32, {3}, {}, Device::cpu(), values).as_strided({}, {}, 2);
  values.reset();
  CHECK(last->item<float>() == 3);
  last.reset();
  CHECK(watched.expired());
}

}  // namespace
}  // namespace ricci::test
