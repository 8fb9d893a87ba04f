// Offsets and counts that do not fit 32 bits.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "compiler/support/arithmetic.hpp"
#include "tests/conformance/conformance.hpp"
#include "tests/conformance/reported_bug.hpp"
#include "tests/support/random.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/tolerance.hpp"

namespace ricci::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::int64_t two_to_the_31 = std::int64_t{1} << 31;

/// Skips the test where there is too little memory.
Tensor allocate(DType dtype, const Shape& shape, Device device) {
  try {
    return Tensor::empty(dtype, shape, device);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory) throw;
    skip(error.what());
  }
}

/// An f32 tensor whose first axis spans more than 2^31 elements. Only its rows are touched, each by a plain copy.
class FarTensor {
 public:
  static constexpr std::int64_t room = two_to_the_31 + (1 << 16);

  /// Random values in `memory`, which has `room` elements. Tensors that share it differ in `shift`.
  FarTensor(Tensor memory, const Shape& shape, std::int64_t shift, bool reversed)
      : memory_(std::move(memory)),
        host_(Tensor::random<float>(shape, Device::cpu(), shift)),
        strides_(row_major_strides(shape)) {
    const std::int64_t step = round_up(divide_up(two_to_the_31 + 1, shape[0] - 1), 4);
    strides_[0] = reversed ? -step : step;
    first_ = shift + (reversed ? step * (shape[0] - 1) : 0);
    for (std::int64_t row = 0; row < shape[0]; ++row) copy(near_row(row), far_row(row));
  }

  Tensor tensor() const { return memory_.as_strided(host_.shape(), strides_, first_); }

  /// A dense copy of what the device now holds.
  reference::Operand fetch() const {
    for (std::int64_t row = 0; row < host_.shape()[0]; ++row) copy(far_row(row), near_row(row));
    synchronize(memory_.device());
    return {host_.spec(), host_.data()};
  }

 private:
  std::int64_t row_length() const { return host_.strides()[0]; }
  Tensor near_row(std::int64_t row) const { return host_.as_strided({row_length()}, {1}, row * row_length()); }
  Tensor far_row(std::int64_t row) const { return memory_.as_strided({row_length()}, {1}, first_ + row * strides_[0]); }

  Tensor memory_;
  Tensor host_;
  Strides strides_;
  std::int64_t first_;
};

RICCI_CONFORMANCE_TEST("views reach past 2^31 elements", "[large]") {
  struct Case {
    std::string expression;
    std::vector<Shape> inputs;
    Shape output;
  };
  const std::vector<Case> cases = {{"ij,ij->ij", {{9, 40}, {9, 40}}, {9, 40}},
                                   {"ij->ji", {{96, 80}}, {80, 96}},
                                   {"ij->i", {{7, 2000}}, {7}},
                                   {"ij->j", {{300, 12}}, {12}},
                                   {"ik,kj->ij", {{40, 12}, {12, 64}}, {40, 64}},
                                   {"ik,kj->ij", {{768, 128}, {128, 768}}, {768, 768}}};
  const Tensor input_memory = allocate(DType::f32, {FarTensor::room}, device);
  const Tensor output_memory = allocate(DType::f32, {FarTensor::room}, device);
  bool reversed = false;
  for (const auto& [expression, shapes, output_shape] : cases) {
    reversed = !reversed;
    std::vector<FarTensor> inputs;
    inputs.reserve(shapes.size());
    for (const Shape& shape : shapes) inputs.emplace_back(input_memory, shape, 4096 * std::ssize(inputs), reversed);
    const FarTensor output(output_memory, output_shape, 64, !reversed);

    std::vector<Tensor> tensors;
    std::vector<reference::Operand> operands;
    for (const FarTensor& input : inputs) {
      tensors.push_back(input.tensor());
      operands.push_back(input.fetch());
    }
    einsum_into(expression, tensors, output.tensor());
    INFO(expression);
    CHECK(compare(reference::read(output.fetch()), DType::f32, reference::evaluate(expression, operands), {}) == "");
  }
}

/// Skips the test unless the device can fill this much memory in a few seconds.
void need_dense_memory(Device device, std::int64_t gibibytes) {
  if (is_emulated(device)) skip("the emulator is too slow for billions of elements");
  const std::int64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (device == Device::cpu() && host_bytes < (gibibytes + 2) << 30) skip("the host has too little memory");
}

/// Products of odd bytes are never zero, as untouched memory is.
Bytes odd_bytes(std::int64_t count, std::uint64_t seed) {
  Random random(seed);
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = random.bits() | 1;
  return bytes;
}

Bytes times(Bytes bytes, unsigned factor) {
  for (std::uint8_t& byte : bytes) byte *= factor;
  return bytes;
}

std::vector<Bytes> all_multiples(const Bytes& bytes) {
  std::vector<Bytes> multiples(256);
  for (unsigned factor = 1; factor < 256; factor += 2) multiples[factor] = times(bytes, factor);
  return multiples;
}

/// Reads a dense tensor of bytes piece by piece, and counts the rows along its last axis that are not `expected(row)`.
template <class Expected>
std::int64_t count_wrong_rows(const Tensor& tensor, Expected expected) {
  const std::int64_t length = tensor.shape().back();
  const std::int64_t rows = tensor.size() / length;
  const Tensor buffer = Tensor::empty(tensor.dtype(), {divide_up(1 << 24, length), length});
  std::int64_t wrong = 0;
  for (std::int64_t first = 0; first < rows; first += buffer.shape()[0]) {
    const std::int64_t count = std::min(buffer.shape()[0], rows - first);
    copy(tensor.as_strided({count * length}, {1}, first * length), buffer.as_strided({count * length}, {1}));
    synchronize(tensor.device());
    const auto* bytes = static_cast<const std::uint8_t*>(buffer.data());
    for (std::int64_t row = 0; row < count; ++row) {
      wrong += std::memcmp(bytes + row * length, expected(first + row).data(), length) != 0 ? 1 : 0;
    }
  }
  return wrong;
}

bool is_outer_product(const Tensor& matrix, const Bytes& down, const Bytes& across) {
  const std::vector<Bytes> rows = all_multiples(across);
  return count_wrong_rows(matrix, [&](std::int64_t row) -> const Bytes& { return rows[down[row]]; }) == 0;
}

Tensor upload(const Bytes& bytes, DType dtype, const Shape& shape, Device device) {
  return view(bytes.data(), dtype, shape).to(device);
}

RICCI_CONFORMANCE_TEST("more than 2^31 elements are written, summed and moved", "[large]") {
  need_dense_memory(device, 4);
  const Bytes left = odd_bytes(65'539, 1);
  const Bytes right = odd_bytes(32'773, 2);
  const Tensor matrix = allocate(DType::u8, {std::ssize(left), std::ssize(right)}, device);
  const Tensor row = upload(right, DType::u8, {std::ssize(right)}, device);
  einsum_into("i,j->ij", {upload(left, DType::u8, {std::ssize(left)}, device), row}, matrix);
  REQUIRE(is_outer_product(matrix, left, right));

  // Sums wrap, so they factor. All are odd, so they lose no bit of a factor.
  const unsigned left_sum = std::accumulate(left.begin(), left.end(), 0U);
  const unsigned right_sum = std::accumulate(right.begin(), right.end(), 0U);
  const unsigned squares = std::inner_product(right.begin(), right.end(), right.begin(), 0U);
  CHECK((einsum("ij->j", matrix).to_vector<std::uint8_t>() == times(right, left_sum)));
  CHECK((einsum("ij,j->i", matrix, row).to_vector<std::uint8_t>() == times(left, squares)));
  CHECK(einsum("ij->", matrix).item<std::uint8_t>() == left_sum * right_sum % 256);
  CHECK(is_outer_product(einsum("ij->ji", matrix), right, left));
}

RICCI_CONFORMANCE_TEST("the outer product that overflowed another library's offsets is right", "[large][bugs]") {
  const Problem problem = reported_bug("tinygrad/pull/8268").problem;
  need_dense_memory(device, 2);
  std::vector<Bytes> ones;
  std::vector<Tensor> operands;
  operands.reserve(problem.inputs.size());
  for (const Spec& spec : problem.inputs) {
    operands.push_back(upload(ones.emplace_back(spec.shape[0], 1), spec.dtype, spec.shape, device));
  }
  CHECK(is_outer_product(einsum(problem.expression, operands), ones[0], ones[1]));
}

RICCI_CONFORMANCE_TEST("a Kronecker product of 2^32 elements is right", "[large][bugs]") {
  const std::string expression = reported_bug("pytorch/issues/46764").problem.expression;
  need_dense_memory(device, 4);
  constexpr std::int64_t side = 256;
  const Bytes left = odd_bytes(side * side, 1);
  const Bytes right = odd_bytes(side * side, 2);
  const auto transposed = [&](const Bytes& bytes) {
    return upload(bytes, DType::u8, {side * side}, device).as_strided({side, side}, {1, side});
  };
  const Tensor product = allocate(DType::u8, {side, side, side, side}, device);
  einsum_into(expression, {transposed(left), transposed(right)}, product);

  std::vector<std::vector<Bytes>> right_rows;
  for (std::int64_t c = 0; c < side; ++c) {
    Bytes row(side);
    for (std::int64_t d = 0; d < side; ++d) row[d] = right[c + d * side];
    right_rows.push_back(all_multiples(row));
  }
  const auto expected = [&](std::int64_t acb) -> const Bytes& {
    return right_rows[acb / side % side][left[acb / side / side + acb % side * side]];
  };
  CHECK(count_wrong_rows(product, expected) == 0);
}

}  // namespace
}  // namespace ricci::test
