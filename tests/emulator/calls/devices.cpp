#include <iterator>

#include <fmt/core.h>
#include "codegen/cuda/model/target.hpp"
#include "tests/emulator/calls/calls.hpp"
#include "tests/emulator/calls/state.hpp"

namespace ricci::emulator {
namespace {

int attribute(CUdevice_attribute name, const CUctx_st& device) {
  switch (name) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return device.major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return device.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return max_shared_bytes(device);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
      return state().installation.has_pools ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return state().installation.is_one_card ? 0 : device.ordinal;
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
      return 0;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return 1 << 20;
    default:
      throw Refusal{CUDA_ERROR_NOT_SUPPORTED, "the emulator does not know this attribute"};
  }
}

}  // namespace

void add_device_calls(cuda::Driver& table) {
  table.init = call([](unsigned) {
    const CUresult start = state().installation.start;
    require(start == CUDA_SUCCESS, start, "the driver does not start");
  });
  table.get_error_string = call([](CUresult, const char** text) { *text = last_cause(); });
  table.get_version = call([](int* version) { *version = state().installation.version; });
  table.device_get_count = call([](int* count) { *count = static_cast<int>(state().devices.size()); });
  table.device_get = call([](CUdevice* device, int ordinal) { *device = device_at(ordinal).ordinal; });
  table.device_get_name = call([](char* name, int size, CUdevice device) {
    *fmt::format_to_n(name, size - 1, "Emulated {}", cuda::target_name(device_at(device).major, 0)).out = '\0';
  });
  table.device_get_uuid = call([](CUuuid* uuid, CUdevice device) { *uuid = {{static_cast<char>(device)}}; });
  table.device_get_attribute =
      call([](int* value, CUdevice_attribute name, CUdevice device) { *value = attribute(name, device_at(device)); });
  table.device_total_memory =
      call([](std::size_t* bytes, CUdevice device) { *bytes = device_at(device).memory.capacity(); });
}

}  // namespace ricci::emulator
