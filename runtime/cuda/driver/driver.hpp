#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

// Every call that Ricci makes into the driver: its field in the table, and its name in cuda.h.
#define RICCI_DRIVER_CALLS(CALL)                                 \
  CALL(init, cuInit)                                             \
  CALL(get_version, cuDriverGetVersion)                          \
  CALL(get_error_string, cuGetErrorString)                       \
  CALL(device_get_count, cuDeviceGetCount)                       \
  CALL(device_get, cuDeviceGet)                                  \
  CALL(device_get_name, cuDeviceGetName)                         \
  CALL(device_get_uuid, cuDeviceGetUuid)                         \
  CALL(device_get_attribute, cuDeviceGetAttribute)               \
  CALL(device_total_memory, cuDeviceTotalMem)                    \
  CALL(primary_context_retain, cuDevicePrimaryCtxRetain)         \
  CALL(context_get_current, cuCtxGetCurrent)                     \
  CALL(context_get_device, cuCtxGetDevice)                       \
  CALL(context_get_id, cuCtxGetId)                               \
  CALL(context_push, cuCtxPushCurrent)                           \
  CALL(context_pop, cuCtxPopCurrent)                             \
  CALL(context_synchronize, cuCtxSynchronize)                    \
  CALL(stream_synchronize, cuStreamSynchronize)                  \
  CALL(stream_query, cuStreamQuery)                              \
  CALL(stream_get_id, cuStreamGetId)                             \
  CALL(stream_get_capture, cuStreamGetCaptureInfo)               \
  CALL(stream_wait_event, cuStreamWaitEvent)                     \
  CALL(stream_is_capturing, cuStreamIsCapturing)                 \
  CALL(exchange_capture_mode, cuThreadExchangeStreamCaptureMode) \
  CALL(event_create, cuEventCreate)                              \
  CALL(event_record, cuEventRecord)                              \
  CALL(event_elapsed_time, cuEventElapsedTime)                   \
  CALL(event_destroy, cuEventDestroy)                            \
  CALL(pool_create, cuMemPoolCreate)                             \
  CALL(pool_set_attribute, cuMemPoolSetAttribute)                \
  CALL(pool_trim, cuMemPoolTrimTo)                               \
  CALL(allocate_from_pool, cuMemAllocFromPoolAsync)              \
  CALL(allocate_on_host, cuMemHostAlloc)                         \
  CALL(allocate, cuMemAlloc)                                     \
  CALL(free, cuMemFree)                                          \
  CALL(free_in_order, cuMemFreeAsync)                            \
  CALL(copy_to_device, cuMemcpyHtoDAsync)                        \
  CALL(copy_to_host, cuMemcpyDtoHAsync)                          \
  CALL(copy_on_device, cuMemcpyDtoDAsync)                        \
  CALL(set_bytes, cuMemsetD8Async)                               \
  CALL(module_load, cuModuleLoadData)                            \
  CALL(module_unload, cuModuleUnload)                            \
  CALL(module_get_function, cuModuleGetFunction)                 \
  CALL(function_set_attribute, cuFuncSetAttribute)               \
  CALL(tensor_map_encode, cuTensorMapEncodeTiled)                \
  CALL(graph_create, cuGraphCreate)                              \
  CALL(graph_add_kernel, cuGraphAddKernelNode)                   \
  CALL(graph_instantiate, cuGraphInstantiateWithFlags)           \
  CALL(graph_change_kernel, cuGraphExecKernelNodeSetParams)      \
  CALL(graph_launch, cuGraphLaunch)                              \
  CALL(graph_executable_destroy, cuGraphExecDestroy)             \
  CALL(graph_destroy, cuGraphDestroy)                            \
  CALL(launch_kernel, cuLaunchKernelEx)

namespace ricci::cuda {

inline constexpr int least_driver_version = 12000;

/// The CUDA driver, as a table of its functions.
struct Driver {
#define RICCI_FIELD(field, function) decltype(&(function)) field = nullptr;  // NOLINT(bugprone-macro-parentheses)
  RICCI_DRIVER_CALLS(RICCI_FIELD)
#undef RICCI_FIELD

  int version = 0;  ///< Of the CUDA that it is for, as `CUDA_VERSION` counts.
};

/// The initialised driver, which the first call loads. Throws, naming the cause, if there is none, and in a process
/// that was forked from one that had started it.
const Driver& driver();

/// False if this machine has no driver that finds a GPU. Throws in such a forked process.
bool has_driver();

/// "12.8" for 12080.
std::string version_text(int version);

/// Throws unless a call succeeded. `action` completes "CUDA could not ...".
void check(CUresult result, std::string_view action);

}  // namespace ricci::cuda
