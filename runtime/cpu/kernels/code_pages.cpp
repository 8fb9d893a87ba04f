#include "runtime/cpu/kernels/code_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

#include "compiler/support/fail.hpp"

namespace ricci::cpu {
namespace {

constexpr std::size_t region_bytes = 4 << 20;

[[noreturn]] void fail_for_pages() {
  fail(ErrorKind::memory, "cannot get memory for a kernel's code: {}", std::generic_category().message(errno));
}

}  // namespace

CodePages::Pages CodePages::take(std::size_t bytes) {
  bytes = std::bit_ceil(std::max(bytes, static_cast<std::size_t>(sysconf(_SC_PAGESIZE))));
  const std::scoped_lock lock(mutex_);
  std::vector<Pages>& alike = free_[bytes];
  if (alike.empty()) {
    if (unused_.size() < bytes) {
      const std::size_t size = std::max(bytes, region_bytes);
      void* region = mmap(nullptr, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (region == MAP_FAILED) fail_for_pages();
      unused_ = {static_cast<std::uint8_t*>(region), size};
    }
    alike.push_back(unused_.first(bytes));
    unused_ = unused_.subspan(bytes);
  }
  const Pages pages = alike.back();
  if (mprotect(pages.data(), bytes, PROT_READ | PROT_WRITE) != 0) fail_for_pages();
  alike.pop_back();
  return pages;
}

bool CodePages::seal(Pages pages) {
  auto* first = reinterpret_cast<char*>(pages.data());
  __builtin___clear_cache(first, first + pages.size());
  return mprotect(first, pages.size(), PROT_READ | PROT_EXEC) == 0;
}

void CodePages::give_back(Pages pages) {
  seal(pages);
  madvise(pages.data(), pages.size(), MADV_DONTNEED);
  const std::scoped_lock lock(mutex_);
  free_[pages.size()].push_back(pages);
}

}  // namespace ricci::cpu
