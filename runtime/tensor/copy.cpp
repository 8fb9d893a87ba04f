// A copy is compiled only if it casts, or rearranges elements on a GPU.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "compiler/ir/layout.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/support/fail.hpp"
#include "ricci/einsum.hpp"
#include "ricci/tensor.hpp"
#include "runtime/base/tensor_state.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/tensor/elements.hpp"

namespace ricci {
namespace {

struct Axis {
  std::int64_t extent;
  std::int64_t source_stride;
  std::int64_t destination_stride;
};

/// The axes that have more than one position, by falling stride in the destination.
std::vector<Axis> sorted_axes(const Tensor& source, const Tensor& destination) {
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    const std::int64_t extent = source.shape()[axis];
    if (extent > 1) axes.push_back({extent, source.strides()[axis], destination.strides()[axis]});
  }
  std::ranges::sort(axes, std::greater(), [](const Axis& axis) { return std::abs(axis.destination_stride); });
  return axes;
}

/// Whether the elements fill a range of memory, each once.
bool is_dense(const Tensor& tensor) {
  std::int64_t stride = tensor.size();
  return std::ranges::all_of(sorted_axes(tensor, tensor), [&](const Axis& axis) {
    stride /= axis.extent;
    return std::abs(axis.source_stride) == stride;
  });
}

/// Whether copying one range of bytes copies the elements.
bool same_bytes(const Tensor& source, const Tensor& destination) {
  return source.dtype() == destination.dtype() &&
         source.state().normalized.strides == destination.state().normalized.strides && is_dense(source);
}

bool on_host(const Tensor& tensor) { return runtime::is_host(tensor.device()); }

template <std::ptrdiff_t Bytes>
void copy_strided(const std::byte* source, std::byte* destination, std::span<const Axis> axes) {
  const Axis axis = axes.front();
  for (std::int64_t index = 0; index < axis.extent; ++index) {
    const std::byte* from = source + (index * axis.source_stride * Bytes);
    std::byte* to = destination + (index * axis.destination_stride * Bytes);
    if (axes.size() == 1) {
      std::memcpy(to, from, Bytes);
    } else {
      copy_strided<Bytes>(from, to, axes.subspan(1));
    }
  }
}

/// For tensors of one type that do not overlap.
void copy_on_host(const Tensor& source, const Tensor& destination) {
  const std::vector<Axis> axes = sorted_axes(source, destination);
  runtime::visit_element(source.dtype(), [&]<class T>(T) {
    copy_strided<sizeof(T)>(source.state().data, destination.state().data, axes);
  });
}

void copy_with_kernel(const Tensor& source, const Tensor& destination, Stream stream) {
  LabelLists::Term labels(source.rank());
  std::iota(labels.begin(), labels.end(), 0);
  Options options{.stream = stream};
  // A copy is asked to convert.
  if (ir::loses_kind(source.dtype(), destination.dtype())) options.dtype = source.dtype();
  einsum_into(LabelLists{{labels}, labels}, {source}, destination, options);
}

void copy_within_device(const Tensor& source, const Tensor& destination, Stream stream) {
  if (source.dtype() != destination.dtype() || (!on_host(source) && !same_bytes(source, destination))) {
    copy_with_kernel(source, destination, stream);
  } else if (source.state().overlaps(destination.state())) {
    const Spec layout = is_dense(source) ? source.spec() : Spec{source.dtype(), source.shape()};
    const Tensor staged = runtime::allocate(layout, source.device(), stream);
    copy_within_device(source, staged, stream);
    copy_within_device(staged, destination, stream);
  } else if (same_bytes(source, destination)) {
    runtime::calls_of(source.device()).copy_bytes(source, destination, stream);
  } else {
    copy_on_host(source, destination);
  }
}

/// One range of bytes crosses, in the host's type. An end that cannot send or take it as it is gets a stand-in.
void copy_between_host_and_gpu(const Tensor& source, const Tensor& destination, Stream stream) {
  const Tensor& host = on_host(source) ? source : destination;
  const Tensor& gpu = on_host(source) ? destination : source;
  const bool gpu_fits = gpu.dtype() == host.dtype() && is_dense(gpu);
  const Tensor gpu_end = gpu_fits ? gpu : Tensor::empty(host.dtype(), gpu.shape(), gpu.device(), stream);
  const Tensor host_end = same_bytes(host, gpu_end) ? host : runtime::allocate(gpu_end.spec(), Device::cpu(), stream);

  const Tensor& sender = on_host(source) ? host_end : gpu_end;
  const Tensor& receiver = on_host(source) ? gpu_end : host_end;
  const runtime::DeviceCalls& calls = runtime::calls_of(gpu.device());
  if (sender.data() != source.data()) copy_within_device(source, sender, stream);
  calls.copy_bytes(sender, receiver, stream);
  calls.synchronize(gpu.device().index(), stream);
  if (receiver.data() != destination.data()) {
    copy_within_device(receiver, destination, stream);
    if (!on_host(destination)) calls.synchronize(gpu.device().index(), stream);
  }
  calls.report_faults(gpu.device().index());  // Last, so that an earlier run's mistake leaves no copy half done.
}

}  // namespace

void copy(const Tensor& source, const Tensor& destination, Stream stream) {
  if (source.shape() != destination.shape()) {
    fail(ErrorKind::shape, "cannot copy a tensor of shape [{}] into one of shape [{}]", fmt::join(source.shape(), ","),
         fmt::join(destination.shape(), ","));
  }
  if (!destination.writable()) fail(ErrorKind::argument, "the destination is read-only: it is a view of const memory");
  ir::validate_writable(destination.spec(), "the destination");
  if (source.size() == 0) return;

  if (source.device() == destination.device()) {
    copy_within_device(source, destination, stream);
  } else if (on_host(source) || on_host(destination)) {
    copy_between_host_and_gpu(source, destination, stream);
  } else {
    synchronize(source.device());  // The stream is the destination's, so it orders nothing here.
    copy_between_host_and_gpu(source.to(Device::cpu()), destination, stream);
  }
}

}  // namespace ricci
