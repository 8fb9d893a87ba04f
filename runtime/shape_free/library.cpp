#include "runtime/shape_free/library.hpp"

#include <map>
#include <memory>
#include <mutex>

#include "compiler/support/busy.hpp"
#include "runtime/device/backends.hpp"

namespace ricci::runtime {

KernelLibrary::KernelLibrary(const Backend& backend, const std::string& target, const Shipped& shipped)
    : backend_(backend),
      shipped_(shipped),
      costs_(backend.costs(target)),
      runners_(shipped.catalog.forms.size() + blocks::kernels.size() * blocks::types.size()) {}

const Runner& KernelLibrary::runner(std::size_t form) const {
  if (const Runner* loaded = runners_[form]) return *loaded;
  const Busy busy;
  const auto* made = new Runner(backend_.make_shipped_runner(shipped_.recipe(form)));
  if (const Runner* none = nullptr; !runners_[form].compare_exchange_strong(none, made)) delete made;
  return *runners_[form];
}

const KernelLibrary* find_library(const std::string& target) {
  const Busy busy;
  static std::mutex mutex;
  static auto& libraries =
      *new std::map<std::string, std::unique_ptr<KernelLibrary>>;  // Outlives the user's static objects.
  const std::scoped_lock lock(mutex);
  if (const auto known = libraries.find(target); known != libraries.end()) return known->second.get();

  const Backend& backend = backend_for(target);
  const std::optional<Shipped> shipped = backend.shipped(target);
  return (libraries[target] = shipped ? std::make_unique<KernelLibrary>(backend, target, *shipped) : nullptr).get();
}

}  // namespace ricci::runtime
