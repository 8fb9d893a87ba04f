#include "tests/support/values.hpp"

namespace ricci::test {

Tensor tensor_of(DType dtype, const Shape& shape, std::span<const reference::Wide> values, Device device) {
  const Tensor host = Tensor::empty(dtype, shape);
  reference::write(host.spec(), host.mutable_data(), values);
  return host.to(device);
}

std::vector<reference::Wide> values_of(const Tensor& tensor) {
  const Tensor host = tensor.to(Device::cpu());
  return reference::read({host.spec(), host.data()});
}

}  // namespace ricci::test
