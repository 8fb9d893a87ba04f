#include "python/src/numbers.hpp"

#include <map>
#include <mutex>

namespace ricci::python {
namespace {

template <class Named>
void add_each(std::vector<Named>& names, const Numbers& numbers, const auto& read_constant) {
  for (const auto& [name, value] : numbers) {
    std::visit(
        [&, &name = name]<class Held>(const Held& held) {
          if constexpr (std::is_same_v<Held, std::string>) {
            names.emplace_back(name, read_constant(held));
          } else {
            names.emplace_back(name, Number(held));
          }
        },
        value);
  }
}

}  // namespace

void add_numbers(std::vector<NamedSpec>& names, const Numbers& numbers) { add_each(names, numbers, parse_spec); }

void add_numbers(std::vector<Binding>& bindings, const Numbers& numbers, Device device) {
  add_each(bindings, numbers, [&](const std::string& spec) { return constant_on(device, spec); });
}

Tensor constant_on(Device device, const std::string& spec) {
  constexpr std::size_t most_kept = 256;
  static std::mutex mutex;
  static auto& kept = *new std::map<std::pair<std::string, std::string>, Tensor>;  // Outlives the interpreter.
  std::pair key(to_string(device), spec);
  std::unique_lock lock(mutex);
  if (const auto known = kept.find(key); known != kept.end()) return known->second;
  lock.unlock();
  Tensor made = constant(parse_spec(spec), device);
  lock.lock();
  if (kept.size() == most_kept) kept.clear();
  return kept.try_emplace(std::move(key), std::move(made)).first->second;
}

}  // namespace ricci::python
