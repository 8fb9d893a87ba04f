#include "ricci/constant.hpp"

#include <algorithm>
#include <complex>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/tensor/constant.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci {
namespace {

template <class T>
std::complex<double> widened(T value) {
  if constexpr (runtime::NarrowFloat<T>) {
    return static_cast<float>(value);
  } else if constexpr (runtime::Complex<T>) {
    return value;
  } else {
    return static_cast<double>(value);
  }
}

template <class T>
T narrowed(const Nonzero& element) {
  if constexpr (runtime::NarrowFloat<T>) {
    return T(static_cast<float>(element.real));
  } else if constexpr (runtime::Complex<T>) {
    return T(std::complex(element.real, element.imaginary));
  } else {
    return static_cast<T>(element.real);
  }
}

/// Nothing if unrolling them would not pay, or if a spec cannot hold them.
std::optional<std::vector<Nonzero>> find_nonzeros(const Tensor& values) {
  constexpr std::int64_t most_dense_elements = 64;
  if (values.size() > max_constant_elements) return std::nullopt;
  const Tensor host = runtime::read_row_major(values);
  std::vector<Nonzero> nonzeros;
  runtime::visit_element(host.dtype(), [&]<class T>(T) {
    for (std::int64_t position = 0; position < host.size() && nonzeros.size() <= max_nonzeros; ++position) {
      const std::complex<double> value = widened(static_cast<const T*>(host.data())[position]);
      if (value != 0.0) nonzeros.push_back({position, value.real(), value.imag()});
    }
  });
  const bool is_dense = host.size() > most_dense_elements && 2 * std::ssize(nonzeros) > host.size();
  const bool are_held =
      std::ranges::all_of(nonzeros, [&](const Nonzero& each) { return ir::holds(host.dtype(), each); });
  return nonzeros.size() > max_nonzeros || is_dense || !are_held ? std::nullopt : std::optional(std::move(nonzeros));
}

}  // namespace

Tensor runtime::sealed(const Tensor& fresh, const std::optional<std::vector<Nonzero>>& nonzeros) {
  auto state = std::make_shared<Tensor::State>(fresh.state());
  state->memory.writable = false;
  state->spec.nonzeros = state->normalized.nonzeros = nonzeros;
  return Tensor(std::move(state));
}

Tensor constant(const Tensor& values) {
  synchronize(values.device());
  const Tensor own = values.to(values.device());
  synchronize(values.device());
  return runtime::sealed(own, find_nonzeros(own));
}

Tensor constant(const Spec& spec, Device device) {
  ir::validate(spec, "the constant");
  if (!spec.nonzeros) fail(ErrorKind::argument, "the spec {} has no nonzeros, so it is no constant", to_string(spec));
  const Tensor host = Tensor::zeros(spec.dtype, spec.shape);
  runtime::visit_element(spec.dtype, [&]<class T>(T) {
    for (const Nonzero& each : *spec.nonzeros) static_cast<T*>(host.mutable_data())[each.position] = narrowed<T>(each);
  });
  return runtime::sealed(device == Device::cpu() ? host : host.to(device), spec.nonzeros);
}

}  // namespace ricci
