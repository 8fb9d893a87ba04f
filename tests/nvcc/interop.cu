// The public headers inside a .cu file, with NVIDIA's own types. Without a GPU, only the views of host memory are run.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <dlpack/dlpack.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <cstdlib>
#include <cuda/std/mdspan>
#include <exception>
#include <iostream>
#include <ricci/ricci.hpp>
#include <stdexcept>
#include <vector>

namespace {

using Floats = std::vector<float>;
using Extents = cuda::std::dextents<int, 2>;

static_assert(ricci::dtype_of<half> == ricci::DType::f16 && ricci::dtype_of<nv_bfloat16> == ricci::DType::bf16);

void expect(const ricci::Tensor& tensor, const Floats& values, const char* what) {
  if (tensor.to_vector<float>() != values) throw std::runtime_error(what);
}

void check_host() {
  const Floats values = {1, 2, 3, 4, 5, 6};
  const cuda::std::mdspan<const float, Extents, cuda::std::layout_left> by_columns(values.data(), 2, 3);
  expect(ricci::view(by_columns), {1, 3, 5, 2, 4, 6}, "a column-major mdspan");
  thrust::host_vector<float> on_host(values.begin(), values.end());
  expect(ricci::from_dlpack(ricci::to_dlpack<DLManagedTensor>(ricci::view(on_host))), values, "DLPack");
  expect(ricci::view(on_host, {3}, {2}), {1, 3, 5}, "a Thrust host vector");
}

void check_gpu() {
  const Floats values = {1, 2, 3, 4, 5, 6};
  const thrust::device_vector<half> matrix(std::vector<half>(values.begin(), values.end()));
  const thrust::device_vector<nv_bfloat16> ones(3, nv_bfloat16(1.0F));
  thrust::device_vector<float> sums(2);
  ricci::einsum_into("ij,j->i", {ricci::view(matrix, {2, 3}), ricci::view(ones)}, ricci::view(sums));
  if (sums[0] != 6 || sums[1] != 15) throw std::runtime_error("Thrust device vectors of 16-bit floats");

  const cuda::std::mdspan<float, Extents> column(sums.data().get(), 2, 1);
  expect(ricci::view(column, ricci::Device::cuda()), {6, 15}, "an mdspan of device memory");
}

}  // namespace

int main() try {
  check_host();
  if (ricci::Device::gpus().empty()) {
    std::cout << "SKIPPED: Thrust's device vectors need a GPU\n";
    return 77;
  }
  check_gpu();
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return EXIT_FAILURE;
}
