#include "runtime/cache/orders.hpp"

#include "runtime/cache/disk.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {

order::Store order_store() {
  const auto find = [](const std::string& key) {
    const std::optional<std::string> payload = read_entry(EntryKind::order, key);
    return payload ? unless_damaged(deserialize_tree, *payload) : std::nullopt;
  };
  const auto keep = [](const std::string& key, const order::SlicedTree& tree) {
    write_entry(EntryKind::order, key, serialize(tree));
  };
  return {find, keep};
}

std::string describe_order(std::string_view key, std::string_view payload) {
  deserialize_tree(payload);
  return std::string(key.substr(0, key.find('\n')));
}

}  // namespace ricci::runtime
