// The payloads of entries: a line of JSON, and then binaries as they are. format.hpp has the keys.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/order/network.hpp"
#include "ricci/error.hpp"
#include "runtime/base/log.hpp"
#include "runtime/recipe/recipe.hpp"

namespace ricci::runtime {

std::string serialize(const Recipe& recipe);
std::string serialize(const codegen::Binary& binary);
std::string serialize(const order::SlicedTree& tree);

/// These throw a file error unless the bytes are such a payload, of a version that is known, whose parts fit together.
Recipe deserialize(std::string_view payload);
codegen::Binary deserialize_binary(std::string_view payload);
order::SlicedTree deserialize_tree(std::string_view payload);

/// For those to whom damage is only a miss.
template <class Value>
std::optional<Value> unless_damaged(Value (*read)(std::string_view), std::string_view payload) {
  try {
    return read(payload);
  } catch (const Error& error) {
    log(std::string("ignoring an entry: ") + error.what());
    return std::nullopt;
  }
}

}  // namespace ricci::runtime
