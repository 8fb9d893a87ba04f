// The back end in a build without CUDA's headers.
#include "compiler/support/fail.hpp"
#include "runtime/cuda/driver/api.hpp"

namespace ricci::cuda {
namespace {

[[noreturn]] void refuse() {
  fail(ErrorKind::device, "this build of Ricci has no CUDA back end: install the CUDA toolkit, and build it again");
}

}  // namespace

std::optional<int> preferred_device(std::string_view) { return std::nullopt; }
std::vector<int> usable_devices() { return {}; }
std::string installed_compiler() { return {}; }

const DeviceDescription& describe(int) { refuse(); }
void in_context(int, const std::function<void()>&) { refuse(); }
std::uint64_t context_number(int) { refuse(); }
void synchronize(int, std::optional<Stream>) { refuse(); }
bool is_idle(int, Stream) { refuse(); }
bool is_capturing(int, Stream) { refuse(); }
double measure_seconds(int, Stream, const std::function<void()>&) { refuse(); }
void report_faults(int) { refuse(); }
runtime::Allocated allocate(int, std::int64_t, Stream) { refuse(); }
Allocator& pool_allocator() { refuse(); }
void clear(const Tensor&, Stream) { refuse(); }
void copy_bytes(const Tensor&, const Tensor&, Stream) { refuse(); }
runtime::Runner make_runner(const std::shared_ptr<const runtime::Recipe>&) { refuse(); }
std::string binary_format() { refuse(); }
std::string compiler_identity() { refuse(); }
codegen::Binary compile_binary(const std::string&, const std::string&) { refuse(); }
std::string compile_ptx(const std::string&, const std::string&) { refuse(); }

}  // namespace ricci::cuda
