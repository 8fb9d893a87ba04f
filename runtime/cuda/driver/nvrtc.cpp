#include "runtime/cuda/driver/nvrtc.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <array>
#include <atomic>
#include <climits>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "codegen/cuda/generate.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/library.hpp"
#include "runtime/cuda/driver/locate.hpp"

namespace ricci::cuda {
namespace {

/// NVRTC opens its built-ins by bare name, which off the loader's path finds them only if they are loaded already.
void load_builtins(void* library) {
  int major = 0;
  int minor = 0;
  RICCI_SYMBOL(library, nvrtcVersion)(&major, &minor);
  std::array<char, PATH_MAX> folder{};
  dlinfo(library, RTLD_DI_ORIGIN, folder.data());
  dlopen(fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder.data(), major, minor).c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string nvrtc_name() { return fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000); }

/// The first that is found stays the choice, so that what is loaded is what the caches were told of. Null if none is.
const LibraryFile* nvrtc_file() {
  static std::atomic<const LibraryFile*> chosen = nullptr;
  if (chosen != nullptr) return chosen;
  std::optional<LibraryFile> file = locate_library(nvrtc_name(), RICCI_NVRTC_DIRECTORY);
  if (!file) return nullptr;
  const auto* found = new LibraryFile(std::move(*file));
  if (const LibraryFile* none = nullptr; !chosen.compare_exchange_strong(none, found)) delete found;
  return chosen;
}

void* open_nvrtc() {
  const LibraryFile* file = nvrtc_file();
  if (file == nullptr) {
    fail(ErrorKind::device, "NVRTC is needed to compile for a GPU: put the folder of {} on LD_LIBRARY_PATH",
         nvrtc_name());
  }
  void* library = dlopen(file->path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(ErrorKind::device, "NVRTC is needed to compile for a GPU, but: {}", dlerror());
  load_builtins(library);
  return library;
}

struct Nvrtc {
  void* library = open_nvrtc();
  decltype(&nvrtcVersion) version = RICCI_SYMBOL(library, nvrtcVersion);
  decltype(&nvrtcGetErrorString) error_string = RICCI_SYMBOL(library, nvrtcGetErrorString);
  decltype(&nvrtcCreateProgram) create = RICCI_SYMBOL(library, nvrtcCreateProgram);
  decltype(&nvrtcDestroyProgram) destroy = RICCI_SYMBOL(library, nvrtcDestroyProgram);
  decltype(&nvrtcCompileProgram) compile = RICCI_SYMBOL(library, nvrtcCompileProgram);
  decltype(&nvrtcGetProgramLogSize) log_size = RICCI_SYMBOL(library, nvrtcGetProgramLogSize);
  decltype(&nvrtcGetProgramLog) log = RICCI_SYMBOL(library, nvrtcGetProgramLog);
  decltype(&nvrtcGetPTXSize) ptx_size = RICCI_SYMBOL(library, nvrtcGetPTXSize);
  decltype(&nvrtcGetPTX) ptx = RICCI_SYMBOL(library, nvrtcGetPTX);
  decltype(&nvrtcGetCUBINSize) cubin_size = RICCI_SYMBOL(library, nvrtcGetCUBINSize);
  decltype(&nvrtcGetCUBIN) cubin = RICCI_SYMBOL(library, nvrtcGetCUBIN);
};

const Nvrtc& nvrtc() {
  static const Nvrtc table;
  return table;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) fail(ErrorKind::device, "NVRTC failed: {}", nvrtc().error_string(result));
}

std::pair<int, int> version() {
  std::pair<int, int> number;
  check(nvrtc().version(&number.first, &number.second));
  return number;
}

std::vector<const char*> common_options() {
  // Kernels spell out their multiply-adds. Those that the compiler finds would vary with a value's surroundings.
  std::vector<const char*> options = {"-std=c++20", "-default-device", "-fmad=false", "--ptxas-options=-v"};
  if (version() >= std::pair(12, 4)) options.push_back("-minimal");   // Leaves out declarations that no kernel uses.
  if (version() >= std::pair(12, 9)) options.push_back("-no-cache");  // Earlier versions have no cache.
  return options;
}

struct ProgramDeleter {
  void operator()(nvrtcProgram program) const { nvrtc().destroy(&program); }
};

using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, ProgramDeleter>;

Program create_program(const std::string& source) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const DeviceHeader& header : device_headers()) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  nvrtcProgram program = nullptr;
  check(nvrtc().create(&program, source.c_str(), "kernel.cu", static_cast<int>(names.size()), texts.data(),
                       names.data()));
  return Program(program);
}

std::string fetch(const Program& program, decltype(Nvrtc::log_size) get_size, decltype(Nvrtc::log) get) {
  std::size_t size = 0;
  check(get_size(program.get(), &size));
  std::string bytes(size, '\0');
  check(get(program.get(), bytes.data()));
  return bytes;
}

std::string without_terminator(std::string text) {
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

}  // namespace

Compilation compile_with_nvrtc(const std::string& source, const std::string& target, bool has_lines) {
  const Program program = create_program(source);
  const std::string architecture = "-arch=" + target;
  std::vector<const char*> options = common_options();
  options.push_back(architecture.c_str());
  if (has_lines) options.push_back("-lineinfo");

  const nvrtcResult result = nvrtc().compile(program.get(), static_cast<int>(options.size()), options.data());
  if (result == NVRTC_ERROR_INVALID_OPTION) {  // Only the target comes from the caller.
    fail(ErrorKind::argument, "NVRTC {}.{} does not know the target {}", version().first, version().second, target);
  }
  std::string log = without_terminator(fetch(program, nvrtc().log_size, nvrtc().log));
  if (result != NVRTC_SUCCESS) {
    fail(result == NVRTC_ERROR_COMPILATION ? ErrorKind::internal : ErrorKind::device,
         "NVRTC {}.{} could not compile a kernel for {} ({}):\n{}", version().first, version().second, target,
         nvrtc().error_string(result), log);
  }
  return {.cubin = fetch(program, nvrtc().cubin_size, nvrtc().cubin),
          .ptx = without_terminator(fetch(program, nvrtc().ptx_size, nvrtc().ptx)),
          .log = std::move(log)};
}

std::string nvrtc_fingerprint() {
  const LibraryFile* file = nvrtc_file();
  return file != nullptr ? file->fingerprint : "";
}

std::string nvrtc_identity() {
  const auto [major, minor] = version();
  return fmt::format("NVRTC {}.{} ({}) {}", major, minor, nvrtc_fingerprint(), fmt::join(common_options(), " "));
}

}  // namespace ricci::cuda
