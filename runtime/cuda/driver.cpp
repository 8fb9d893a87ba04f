#include "runtime/cuda/driver.hpp"

#include "compiler/support/fail.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/cuda/substitute.hpp"

namespace ricci::cuda {
namespace {

Driver load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(ErrorKind::device, "there is no CUDA driver: {}", dlerror());
  Driver table;
#define RICCI_LOAD(field, function) table.field = RICCI_SYMBOL(library, function);
  RICCI_DRIVER_CALLS(RICCI_LOAD)
#undef RICCI_LOAD
  return table;
}

[[noreturn]] void report(const Driver& table, CUresult result, std::string_view action) {
  const char* text = nullptr;
  if (table.get_error_string(result, &text) != CUDA_SUCCESS) text = "unknown error";
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::memory : ErrorKind::device, "CUDA could not {}: {} (error {})",
       action, text, static_cast<int>(result));
}

Driver start_driver() {
  const Driver table = substitute() != nullptr ? substitute()->driver : load_driver();
  if (const CUresult result = table.init(0); result != CUDA_SUCCESS) report(table, result, "start its driver");
  return table;
}

}  // namespace

const Driver& driver() {
  static const Driver table = start_driver();
  return table;
}

void check(CUresult result, std::string_view action) {
  if (result != CUDA_SUCCESS) report(driver(), result, action);
}

}  // namespace ricci::cuda
