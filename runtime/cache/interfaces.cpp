#include "runtime/cache/interfaces.hpp"

#include <functional>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <unordered_map>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {
namespace {

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

struct Interfaces {
  std::shared_mutex mutex;
  std::unordered_map<std::string, compiler::Interface, TextHash, std::equal_to<>> by_text;
};

}  // namespace

const compiler::Interface& find_interface(std::string_view program) {
  static auto& known = *new Interfaces;  // Outlives the user's static objects.
  {
    const std::shared_lock lock(known.mutex);
    if (const auto found = known.by_text.find(program); found != known.by_text.end()) return found->second;
  }
  if (!compiler::is_program(program)) {
    fail(ErrorKind::syntax,
         "the text has no '=', so it is not index statements. An einsum string takes its operands in order and "
         "without names: use ricci::einsum, or ricci::compile with a list of specs");
  }
  compiler::Interface interface = compiler::interface_of(program);
  const std::scoped_lock lock(known.mutex);
  return known.by_text.try_emplace(std::string(program), std::move(interface)).first->second;
}

}  // namespace ricci::runtime
