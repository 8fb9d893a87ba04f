#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <random>
#include <set>
#include <sstream>

#include "compiler/ir/layout.hpp"
#include "tests/runtime/helpers.hpp"

namespace ricci::test {
namespace {

std::string printed(const Tensor& tensor) {
  std::ostringstream text;
  text << tensor;
  return text.str();
}

/// The offsets of a view's elements from its first, in row-major order.
std::vector<std::int64_t> offsets(const Tensor& tensor) {
  std::vector<std::int64_t> all = {0};
  for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : all) {
      for (std::int64_t i = 0; i < tensor.shape()[axis]; ++i) longer.push_back(offset + (i * tensor.strides()[axis]));
    }
    all = longer;
  }
  return all;
}

/// A view of `memory` with its axes in any order and direction, and perhaps with gaps.
Tensor random_view(const Tensor& memory, const Shape& shape, std::mt19937& random) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  Strides strides(shape.size());
  std::int64_t step = 1;
  for (const std::size_t axis : order) {
    if (random() % 5 == 0) ++step;
    strides[axis] = random() % 4 == 0 ? -step : step;
    step *= shape[axis];
  }
  const std::int64_t reach_back = -ir::byte_range({DType::u8, shape, strides}).begin;
  return memory.as_strided(shape, strides, reach_back + static_cast<std::int64_t>(random() % 6));
}

/// Copies between random views of two vectors, which may be one, and checks every element of the second.
void check_random_copies(const Tensor& from, const Tensor& to, int count) {
  std::mt19937 random(7);
  for (int trial = 0; trial < count; ++trial) {
    Shape shape(random() % 4);
    for (std::int64_t& extent : shape) extent = 1 + static_cast<std::int64_t>(random() % 4);
    const Tensor source = random_view(from, shape, random);
    const Tensor destination = random_view(to, shape, random);
    INFO(to_string(source.spec()) << " to " << to_string(destination.spec()));
    copy(Tensor::zeros<float>(to.shape()), to);
    copy(counting(from.shape()), from);

    const auto start = [](const Tensor& part, const Tensor& whole) {
      return static_cast<const float*>(part.data()) - static_cast<const float*>(whole.data());
    };
    Floats expected = to.to_vector<float>();
    const std::vector<std::int64_t> read = offsets(source);
    const std::vector<std::int64_t> written = offsets(destination);
    for (std::size_t i = 0; i < read.size(); ++i) {
      expected.at(start(destination, to) + written[i]) = static_cast<float>(start(source, from) + read[i]);
    }
    copy(source, destination);
    CHECK(to.to_vector<float>() == expected);
  }
}

TEST_CASE("devices have names that read back", "[runtime]") {
  CHECK(parse_device("cpu") == Device::cpu());
  CHECK(parse_device(to_string(Device::best())) == parse_device("auto"));
  CHECK(Device::cpu().target() == "cpu");
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:0x", "cuda:99999999999"}) {
    CHECK_REFUSED(parse_device(text), argument, "use auto, cpu, cuda or cuda:N");
  }
  CHECK_REFUSED(Device::cuda(1000), device, RICCI_HAS_CUDA ? "no device cuda:1000" : "no CUDA back end");
}

DEVICE_TEST_CASE(factories, "factories make row-major tensors") {
  const Tensor zeros = Tensor::zeros<std::int16_t>({2, 3}, device);
  CHECK(zeros.spec() == Spec{DType::i16, {2, 3}, {3, 1}, 16});
  CHECK(zeros.device() == device);
  CHECK(zeros.to_vector<std::int16_t>() == std::vector<std::int16_t>(6));
  const std::vector<bool> flags = {true, false, true};
  CHECK(Tensor::from_values(flags, {3}, device).to_vector<bool>() == flags);
  CHECK(Tensor::from_values<double>({2.5}, {}, device).item<double>() == 2.5);
  CHECK(Tensor::random<float>({4, 0}, device).to_vector<float>().empty());

  CHECK_REFUSED(Tensor::from_values<float>({1, 2}, {3}, device), shape, "needs 3 values, but got 2");
  CHECK_REFUSED(zeros.to_vector<float>(), type, "holds i16");
  CHECK_REFUSED(zeros.item<std::int16_t>(), shape, "has 6");
  CHECK_REFUSED(Tensor::empty<float>({2, -1}, device), shape, "negative extent");
  CHECK_REFUSED(Tensor::empty<float>({1LL << 40, 1LL << 40}, device), limit, "limit");
  CHECK_REFUSED(Tensor::random<float>({1LL << 48}, device), memory, "too little memory");
}

TEST_CASE("views borrow memory and know their alignment", "[runtime]") {
  alignas(16) std::array<float, 8> data = {0, 1, 2, 3, 4, 5, 6, 7};
  CHECK(view(&data[1], {2}).spec().alignment == 4);
  CHECK(view(&data[2], {2}).spec().alignment == 8);
  CHECK(view(&data[7], {2, 2}, {-1, -4}).to_vector<float>() == Floats{7, 3, 6, 2});
  CHECK(view(&data[1], {2, 2}, {0, 1}).to_vector<float>() == Floats{1, 2, 1, 2});
  CHECK(view(&data[1], DType::c64, {}).item<std::complex<float>>() == std::complex<float>(1, 2));

  CHECK_REFUSED(view(std::as_const(data).data(), {8}).mutable_data(), argument, "read-only");
  CHECK_REFUSED(view(&data[1], DType::f64, {2}), argument, "misaligned");
  CHECK_REFUSED(view(static_cast<float*>(nullptr), {2}), argument, "null");
  CHECK_REFUSED(view(data.data(), {2, 2}, Strides{1}), argument, "strides");
}

TEST_CASE("a strided view keeps its memory alive and stays inside it", "[runtime]") {
  const Tensor middle = counting({6}).as_strided({2}, {}, 2);
  CHECK(middle.as_strided({6}, {-1}, 3).to_vector<float>() == Floats{5, 4, 3, 2, 1, 0});
  CHECK(middle.as_strided({0}, {}, 100).size() == 0);
  CHECK_REFUSED(middle.as_strided({6}, {-1}, 2), argument, "from -2 to 3");
  CHECK_REFUSED(middle.as_strided({5}, {}), argument, "leaves the tensor's memory");
  CHECK_REFUSED(middle.as_strided({}, {}, INT64_MIN), argument, "leaves the tensor's memory");
  CHECK_REFUSED(middle.as_strided({}, {}, INT64_MAX), argument, "leaves the tensor's memory");
}

TEST_CASE("copies on the host take any strides and overlap, and compile nothing", "[runtime]") {
  const std::uint64_t plans = cache_statistics().plans_built;
  const Tensor memory = Tensor::empty<float>({256});
  check_random_copies(memory, Tensor::empty<float>({256}), 100);
  check_random_copies(memory, memory, 100);
  CHECK(cache_statistics().plans_built == plans);
}

TEST_CASE("copies to, from, on and between GPUs take any strides", "[runtime][cuda]") {
  const Tensor host = Tensor::empty<float>({256});
  const Tensor gpu = Tensor::empty<float>({256}, cuda_device());
  check_random_copies(host, gpu, 8);
  check_random_copies(gpu, host, 8);
  check_random_copies(gpu, gpu, 8);
  check_random_copies(gpu, Tensor::empty<float>({256}, cuda_devices().back()), 4);
}

TEST_CASE("dense copies to and from a GPU compile nothing", "[runtime][cuda]") {
  const std::uint64_t plans = cache_statistics().plans_built;
  const Tensor memory = Tensor::zeros<float>({6}, cuda_device());
  const Tensor transposed = memory.as_strided({2, 3}, {1, -2}, 4);
  copy(counting({2, 3}), transposed);
  CHECK(memory.to_vector<float>() == Floats{2, 5, 1, 4, 0, 3});
  CHECK(transposed.to_vector<float>() == Floats{0, 1, 2, 3, 4, 5});
  copy(memory.as_strided({5}, {}), memory.as_strided({5}, {}, 1));
  CHECK(memory.to_vector<float>() == Floats{2, 2, 5, 1, 4, 0});
  CHECK(cache_statistics().plans_built == plans);
}

DEVICE_TEST_CASE(casting_copies, "a copy casts, and refuses what cannot be written") {
  const Tensor integers = Tensor::empty<int>({2}, device);
  copy(Tensor::from_values<float>({1.75, -2.5}, {2}), integers);
  CHECK(integers.to_vector<int>() == std::vector{1, -2});

  const Tensor ones = Tensor::from_values<int>({1, 1}, {2});
  CHECK_REFUSED(copy(counting({3}), integers), shape, "[3] into one of shape [2]");
  CHECK_REFUSED(copy(ones, integers.as_strided({2}, {0})), argument, "overlap itself");
  CHECK_REFUSED(copy(ones, view(integers.data(), DType::i32, {2}, {}, device)), argument, "read-only");
  CHECK_REFUSED(copy(Tensor::zeros(DType::c64, {2}), integers), type, "imaginary");
  CHECK(integers.to_vector<int>() == std::vector{1, -2});
}

DEVICE_TEST_CASE(seeds, "a seed fixes random values, whatever the device and the size") {
  const Floats values = Tensor::random<float>({70001}, device, 3).to_vector<float>();
  CHECK(std::ranges::equal(
      values, Tensor::random<float>({140000}, Device::cpu(), 3).as_strided({70001}, {}).to_vector<float>()));
  CHECK(values[0] != Tensor::random<float>({}, device, 4).item<float>());
  CHECK(Tensor::random<float>({}, device).item<float>() != Tensor::random<float>({}, device).item<float>());
}

TEST_CASE("random values have their stated distributions", "[runtime]") {
  constexpr std::int64_t count = 100000;
  const auto mean = []<class T>(T, const auto& function) {
    double sum = 0;
    for (const T value : Tensor::random<T>({count}, Device::cpu(), 1).template to_vector<T>()) sum += function(value);
    return sum / count;
  };
  CHECK(std::abs(mean(0.0F, [](float x) { return x; })) < 0.02);
  CHECK(std::abs(mean(0.0F, [](float x) { return x * x; }) - 1) < 0.02);
  CHECK(std::abs(mean(0.0, [](double x) { return x * x * x * x; }) - 3) < 0.15);
  CHECK(std::abs(mean(BFloat16(), [](BFloat16 x) { return std::pow(static_cast<float>(x), 2); }) - 1) < 0.02);
  CHECK(std::abs(mean(std::complex<float>(), [](std::complex<float> z) { return std::norm(z); }) - 2) < 0.04);
  CHECK(std::abs(mean(std::complex<float>(), [](std::complex<float> z) { return z.real() * z.imag(); })) < 0.02);
  CHECK(std::abs(mean(0, [](int x) { return x; }) - 4.5) < 0.05);
  CHECK(std::abs(mean(false, [](bool x) { return x ? 1 : 0; }) - 0.5) < 0.01);
}

DEVICE_TEST_CASE(printing, "tensors print as nested lists") {
  CHECK(printed(Tensor::from_values<double>({0.1}, {}, device)) == "0.1");
  CHECK(printed(counting({3, 0}, device)) == "[]");
  CHECK(printed(counting({2, 2, 3}, device)) ==
        "[[[ 0,  1,  2],\n  [ 3,  4,  5]],\n\n [[ 6,  7,  8],\n  [ 9, 10, 11]]]");
  CHECK(printed(counting({2000}, device)) == "[   0,    1,    2, ..., 1997, 1998, 1999]");
  CHECK(printed(Tensor::from_values<bool>({true, false}, {2}, device)) == "[ true, false]");
  CHECK(printed(Tensor::from_values<std::int8_t>({65, -1}, {2}, device)) == "[65, -1]");
  CHECK(printed(Tensor::from_values<std::complex<float>>({{1, -2.5}}, {1}, device)) == "[1-2.5i]");
  CHECK(printed(Tensor::from_values<Float16>({Float16(1.5)}, {1}, device)) == "[1.5]");
}

TEST_CASE("each GPU is listed, with its memory and an identity of its own", "[runtime][cuda]") {
  const Device first = cuda_device();
  std::set<std::string> identities;
  for (const Device device : Device::gpus()) {
    CHECK(device.total_memory() > 0);
    CHECK(device.uuid().size() == 32);
    CHECK(identities.insert(device.uuid()).second);
  }
  CHECK(identities.contains(first.uuid()));
  CHECK(Device::cpu().uuid().empty());
}

}  // namespace
}  // namespace ricci::test
