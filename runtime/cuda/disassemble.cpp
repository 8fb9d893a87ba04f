#include "runtime/cuda/disassemble.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "compiler/support/fail.hpp"
#include "runtime/base/file.hpp"

namespace ricci::cuda {

std::string disassemble(std::string_view cubin) {
  // Files in memory leave nothing behind and, unlike pipes, cannot fill up.
  const runtime::File input(memfd_create("cubin", MFD_CLOEXEC));
  const runtime::File output(memfd_create("sass", MFD_CLOEXEC));
  input.write(cubin);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDERR_FILENO);
  const std::array<const char*, 4> arguments = {"nvdisasm", "--print-code", "/proc/self/fd/0", nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, const_cast<char**>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail(ErrorKind::device, "SASS needs nvdisasm, from the CUDA toolkit, on the path: {}",
         std::generic_category().message(error));
  }

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) fail(ErrorKind::device, "nvdisasm failed: {}", output.read());
  return output.read();
}

}  // namespace ricci::cuda
