#include "tests/emulator/module.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

#include "compiler/support/fail.hpp"
#include "tests/support/files.hpp"

namespace ricci::emulator {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> compiler_command() {
  return {RICCI_HOST_COMPILER, "-std=c++20", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-nostdinc", "-nostdlib",
          "-fvisibility=hidden", "-fno-stack-protector", "-fno-strict-aliasing", "-ffp-contract=off",
          // A fault is thrown through the kernel's frames, which have nothing to clean up.
          "-fno-exceptions", "-fasynchronous-unwind-tables",
          // Registers start with garbage, and every access calls a hook of entry.cuh.
          "-ftrivial-auto-var-init=pattern", "-fsanitize=kernel-address,alignment,bounds,signed-integer-overflow",
          "-fno-sanitize-recover=alignment,bounds,signed-integer-overflow",
#ifdef __clang__
          "-fno-sanitize-link-runtime", "-mllvm", "-asan-instrumentation-with-call-threshold=0", "-mllvm",
          "-asan-stack=0", "-mllvm", "-asan-globals=0"
#else
          "--param=asan-instrumentation-with-call-threshold=0", "--param=asan-stack=0", "--param=asan-globals=0"
#endif
  };
}

std::map<std::string_view, std::string_view> headers() {
  std::map<std::string_view, std::string_view> texts;
  for (const auto& [name, text] : cuda::device_headers()) texts[name] = text;
  for (const auto& [name, text] : host_headers()) texts[name] = text;
  return texts;
}

std::string digest(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// The name in `RICCI_KERNEL(...) name(...)`, paired or not.
std::string_view kernel_name(std::string_view source) {
  const std::size_t bounds_end = source.find(") ", source.rfind("_KERNEL("));
  ensure(bounds_end != std::string_view::npos, "a source declares a kernel");
  const std::string_view rest = source.substr(bounds_end + 2);
  return rest.substr(0, rest.find('('));
}

std::string translation_unit(const std::string& source, const std::string& target) {
  return fmt::format(
      "{0}#line 1\n{1}\n#define RICCI_ENTRY {2}\n#define RICCI_ENTRY_NAME \"{2}\"\n#include \"entry.cuh\"\n",
      target == "sm_90a" ? "#define __CUDA_ARCH_FEAT_SM90_ALL\n" : "", source, kernel_name(source));
}

bool succeeds(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(ErrorKind::device, "the emulator cannot start {}: {}", words[0], std::strerror(error));
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

const std::string& toolchain_identity() {
  static const std::string identity = [] {
    std::string text = fmt::format("{} {}", __VERSION__, fmt::join(compiler_command(), " "));
    for (const auto& [name, header] : headers()) text += fmt::format("\n{}\n{}", name, header);
    return digest(text);
  }();
  return identity;
}

std::string build_module(const std::string& source, const std::string& target) {
  const std::string unit = translation_unit(source, target);
  const fs::path object = fs::path(RICCI_MODULE_CACHE) / toolchain_identity() / (digest(unit) + ".so");
  if (fs::exists(object)) return object;

  fs::create_directories(object.parent_path());
  const test::TemporaryFolder folder(object.parent_path());
  for (const auto& [name, text] : headers()) test::write_file(folder.path() / name, text);
  test::write_file(folder.path() / "kernel.cpp", unit);
  std::vector<std::string> command = compiler_command();
  command.insert(command.end(), {folder.path() / "kernel.cpp", "-lm", "-lgcc", "-o", folder.path() / "kernel.so"});
  if (!succeeds(std::move(command), folder.path() / "log")) {
    fail(ErrorKind::internal, "the host compiler rejected a kernel:\n{}\n{}", test::read_file(folder.path() / "log"),
         source);
  }
  fs::rename(folder.path() / "kernel.so", object);
  return object;
}

const Entry& load_module(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const void* entry = library == nullptr ? nullptr : dlsym(library, "ricci_entry");
  if (entry == nullptr) fail(ErrorKind::device, "the emulator cannot load a kernel: {}", dlerror());
  return *static_cast<const Entry*>(entry);
}

}  // namespace ricci::emulator
