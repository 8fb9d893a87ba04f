#include "cli/bench/trial.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "cli/bench/reference.hpp"
#include "cli/support.hpp"

namespace ricci::cli {
namespace {

Tensor slice(const Tensor& vector, std::int64_t begin, std::int64_t length) {
  return vector.as_strided({length}, {1}, begin);
}

/// A vector that repeats `period`. Only one period crosses the bus; the device doubles it from there.
Tensor repeat(const Tensor& period, std::int64_t size, Device device, Stream stream) {
  Tensor vector = Tensor::empty(period.dtype(), {size}, device, stream);
  copy(period, slice(vector, 0, period.size()), stream);
  for (std::int64_t filled = period.size(); filled < size; filled *= 2) {
    const std::int64_t length = std::min(filled, size - filled);
    copy(slice(vector, 0, length), slice(vector, filled, length), stream);
  }
  synchronize(device, stream);
  return vector;
}

/// A vector with every bit set, which is NaN in each floating-point type, and as an i64 is no position.
Tensor poison(DType dtype, std::int64_t size, Device device, Stream stream) {
  const Tensor period = Tensor::empty(dtype, {std::min<std::int64_t>(size, 1 << 16)});
  std::fill_n(static_cast<unsigned char*>(period.mutable_data()), period.size() * size_of(dtype), 0xFF);
  return repeat(period, size, device, stream);
}

/// A view that does not own its memory. Ricci orders no events for it, so a graph can capture its use.
Tensor borrow(const Tensor& vector, const Spec& spec) {
  return view(vector.mutable_data(), spec.dtype, spec.shape, {}, vector.device());
}

/// Those that are NaN or, if there are `choices`, that are none of them.
template <class T>
std::int64_t count_poisoned(const T* elements, std::int64_t size, std::int64_t choices) {
  std::int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
  for (std::int64_t i = 0; i < size; ++i) {
    const std::complex<double> value = widen(elements[i]);
    const bool is_stray = choices > 0 && (value.real() < 0 || value.real() >= static_cast<double>(choices));
    count += is_stray || std::isunordered(value.real(), value.imag()) ? 1 : 0;
  }
  return count;
}

Trial check(const Tensor& result, const reference::Samples& expected, Timer& timer) {
  const Stream stream = timer.stream();
  const std::vector<Sample>& samples = expected.elements;
  Trial trial;
  double squared_difference = 0;
  double squared_reference = 0;
  auto sample = samples.begin();
  const auto chunk_elements = static_cast<std::int64_t>(Timer::landing_bytes / size_of(result.dtype()));
  const Tensor chunk = view(timer.landing(), result.dtype(), {chunk_elements});
  for (std::int64_t begin = 0; begin < result.size(); begin += chunk_elements) {
    const std::int64_t length = std::min(chunk_elements, result.size() - begin);
    copy(slice(result, begin, length), slice(chunk, 0, length), stream);
    synchronize(result.device(), stream);
    with_element_type(result.dtype(), [&]<class T>(T) {
      const auto* elements = static_cast<const T*>(chunk.data());
      trial.poisoned += count_poisoned(elements, length, expected.choices);
      for (; trial.poisoned == 0 && sample != samples.end() && sample->offset < begin + length; ++sample) {
        std::complex<double> value = widen(elements[sample->offset - begin]);
        if (expected.choices > 0) value = expected.value_at(sample->offset, std::llround(value.real()));
        if (value != sample->value) squared_difference += std::norm(value - sample->value);
        if (std::isfinite(std::abs(sample->value))) squared_reference += std::norm(sample->value);
      }
    });
  }
  trial.error = squared_difference == 0 ? 0 : std::sqrt(squared_difference / squared_reference);
  if (trial.poisoned > 0) trial.error = std::numeric_limits<double>::quiet_NaN();
  return trial;
}

std::int64_t count_elements(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

/// The values of an input, up to where they repeat.
Tensor make_period(const Input& input, DType dtype, std::uint64_t seed) {
  Tensor period = Tensor::random(dtype, {std::min(count_elements(input.shape), operand_period)}, Device::cpu(), seed);
  if (input.is_positive) {
    std::vector<reference::Wide> values = reference::read({period.spec(), period.data()});
    for (reference::Wide& value : values) value = std::abs(value) + 1;
    reference::write(period.spec(), period.mutable_data(), values);
  }
  return period;
}

reference::Samples expect(const Case& test, const std::vector<Tensor>& periods) {
  if (test.contraction) return {evaluate_samples(*test.contraction, periods)};
  std::vector<reference::PeriodicInput> inputs;
  inputs.reserve(periods.size());
  for (std::size_t i = 0; i < periods.size(); ++i) {
    inputs.push_back(
        {test.inputs[i].name, {periods[i].dtype(), test.inputs[i].shape}, {periods[i].spec(), periods[i].data()}});
  }
  return reference::sample_program(test.expression, inputs);
}

}  // namespace

Trial run_trial(const Plan& plan, const Case& test, Device device, Timer& timer) {
  const Stream stream = timer.stream();
  std::vector<Tensor> periods;
  std::vector<Tensor> memory;
  std::vector<Tensor> inputs;
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    const Spec& spec = plan.inputs()[i];
    periods.push_back(make_period(test.inputs[i], spec.dtype, i));
    memory.push_back(repeat(periods.back(), count_elements(spec.shape), device, stream));
    inputs.push_back(borrow(memory.back(), spec));
  }
  const Spec& output_spec = plan.outputs().front();
  const Tensor result = poison(output_spec.dtype, count_elements(output_spec.shape), device, stream);
  const std::vector<Tensor> outputs = {borrow(result, output_spec)};
  const Tensor workspace = poison(DType::u8, static_cast<std::int64_t>(plan.workspace_bytes()), device, stream);
  const RunOptions options{stream, workspace.mutable_data(), plan.workspace_bytes()};
  const auto call = [&] { plan.run(inputs, outputs, options); };

  call();
  Trial trial = check(result, expect(test, periods), timer);
  trial.seconds = timer.seconds_per_call(call);
  return trial;
}

}  // namespace ricci::cli
