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
