#include "runtime/cache/interfaces.hpp"

#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/per_thread.hpp"

namespace ricci::runtime {

std::shared_ptr<const compiler::Interface> find_interface(std::string_view program) {
  constexpr std::size_t most_kept = 1024;
  auto& known = per_thread<BoundedMap<std::shared_ptr<const compiler::Interface>, most_kept>>();
  if (const auto* found = known.find(program)) return *found;
  if (!compiler::is_program(program)) {
    fail(ErrorKind::syntax,
         "the text has no '=', so it is not index statements. An einsum string takes its operands in order and "
         "without names: use ricci::einsum, or ricci::compile with a list of specs");
  }
  auto interface = on_worker([&] { return std::make_shared<compiler::Interface>(compiler::interface_of(program)); });
  return known.put(std::string(program), std::move(interface));
}

}  // namespace ricci::runtime
