#include <array>

#include "tests/emulator/calls/calls.hpp"
#include "tests/emulator/calls/state.hpp"

namespace ricci::emulator {
namespace {

// A plain array, because the driver is still called while a thread's objects are destroyed.
thread_local std::array<CUcontext, 64> context_stack;
thread_local std::size_t context_depth = 0;

CUcontext top_context() { return context_depth == 0 ? nullptr : context_stack[context_depth - 1]; }

CUctx_st& alive(CUcontext context) {
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  require(context->id != 0, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been reset");
  return *context;
}

}  // namespace

CUctx_st& current() { return alive(top_context()); }

void add_context_calls(cuda::Driver& table) {
  table.primary_context_retain = call([](CUcontext* context, CUdevice device) {
    *context = &device_at(device);
    if ((*context)->id == 0) (*context)->id = ++state().contexts;
  });
  table.context_get_current = call([](CUcontext* context) { *context = top_context(); });
  table.context_get_device = call([](CUdevice* device) { *device = current().ordinal; });
  table.context_get_id = call(
      [](CUcontext context, unsigned long long* id) { *id = alive(context == nullptr ? top_context() : context).id; });
  table.context_push = call([](CUcontext context) {
    require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT, "invalid device context");
    context_stack.at(context_depth++) = context;
  });
  table.context_pop = call([](CUcontext* context) {
    require(context_depth > 0, CUDA_ERROR_INVALID_CONTEXT, "no context is current");
    if (context != nullptr) *context = top_context();
    --context_depth;
  });
}

}  // namespace ricci::emulator
