#include "runtime/cuda/driver/driver.hpp"

#include <pthread.h>

#include <atomic>
#include <variant>

#include "compiler/support/fail.hpp"
#include "runtime/base/log.hpp"
#include "runtime/cuda/driver/library.hpp"
#include "runtime/cuda/driver/substitute.hpp"

namespace ricci::cuda {
namespace {

// A child has the driver's memory, with any lock in it, but neither its threads nor its hold on the device.
std::atomic<bool> has_started = false;
std::atomic<bool> is_forked = false;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { is_forked = has_started.load(); });

[[noreturn]] void refuse_child() {
  fail(ErrorKind::device,
       "CUDA cannot be used in a process that was forked after CUDA had started: fork before any use of a GPU, spawn "
       "the process instead, or ask for the device cpu");
}

/// An old driver lacks some functions, but must still tell its version and its devices.
template <class... Arguments>
void load(CUresult (*&function)(Arguments...), void* library, const char* name) {
  function = reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(library, name));
  if (function == nullptr) function = [](Arguments...) { return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER; };
}

Driver load_driver(void* library) {
  Driver table;
#define RICCI_LOAD(field, function) load(table.field, library, RICCI_QUOTE(function));
  RICCI_DRIVER_CALLS(RICCI_LOAD)
#undef RICCI_LOAD
  // The header may name a version that came with CUDA 12.8. The first has the same type, and every driver has it.
  load(table.event_elapsed_time, library, "cuEventElapsedTime");
  return table;
}

Error error_of(const Driver& table, CUresult result, std::string_view action) {
  const char* text = nullptr;
  if (table.get_error_string(result, &text) != CUDA_SUCCESS) text = "unknown error";
  return {result == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::memory : ErrorKind::device,
          fmt::format("CUDA could not {}: {} (error {})", action, text, static_cast<int>(result))};
}

/// Why there is no driver to use.
struct Absence {
  Error cause;
  bool is_ordinary;  ///< As on a machine without a GPU.
};

using Start = std::variant<Driver, Absence>;

Start start_driver() {
  void* library = substitute() != nullptr ? nullptr : dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (substitute() == nullptr && library == nullptr) {
    return Absence{{ErrorKind::device, fmt::format("there is no CUDA driver: {}", dlerror())}, true};
  }
  Driver table = library != nullptr ? load_driver(library) : substitute()->driver;
  CUresult result = table.init(0);
  if (result == CUDA_ERROR_NOT_INITIALIZED) refuse_child();  // Another library of the parent had started it.
  if (result == CUDA_SUCCESS) result = table.get_version(&table.version);
  if (result == CUDA_SUCCESS) return table;
  return Absence{error_of(table, result, "start its driver"),
                 result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY};
}

const Start& started_driver() {
  if (is_forked) refuse_child();
  static const Start& start = *new Start([] {  // Outlives the user's static objects.
    has_started = true;                        // A child that is forked now would wait for this thread.
    Start outcome = start_driver();
    has_started = std::holds_alternative<Driver>(outcome);
    return outcome;
  }());
  return start;
}

}  // namespace

const Driver& driver() {
  const Start& start = started_driver();
  if (const auto* absence = std::get_if<Absence>(&start)) throw Error(absence->cause);
  return std::get<Driver>(start);
}

bool has_driver() {
  const auto* absence = std::get_if<Absence>(&started_driver());
  if (absence != nullptr && !absence->is_ordinary) {
    static std::atomic_flag has_warned;
    runtime::warn_once(has_warned, fmt::format("no GPU is used, since {}", absence->cause.what()));
  }
  return absence == nullptr;
}

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

void check(CUresult result, std::string_view action) {
  if (result != CUDA_SUCCESS) throw error_of(driver(), result, action);
}

}  // namespace ricci::cuda
