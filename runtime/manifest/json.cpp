#include "runtime/manifest/json.hpp"

#include <array>
#include <set>
#include <string>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

/// A pass of its own that keeps nothing, since with a callback the library's time grows as the square of what it keeps.
void check_form(std::string_view text) {
  std::array<std::set<std::string>, max_json_depth + 1> keys;
  const Json nothing = Json::parse(text, [&](int depth, Event event, Json& value) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= max_json_depth) {
      fail(ErrorKind::limit, "the JSON nests deeper than the limit of {}", max_json_depth);
    }
    if (opens) keys.at(depth + 1).clear();
    if (event == Event::key && !keys.at(depth).insert(value.get<std::string>()).second) {
      fail(ErrorKind::syntax, "an object has the key {} twice", value.dump());
    }
    return opens;
  });
}

}  // namespace

Json parse_json(std::string_view text) try {
  if (text.size() > max_json_bytes) {
    fail(ErrorKind::limit, "the JSON has {} bytes, but the limit is {} MiB", text.size(), max_json_bytes >> 20);
  }
  check_form(text);
  return Json::parse(text);
} catch (const Json::exception& error) {
  const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line 1, ..."
  fail(ErrorKind::syntax, "malformed JSON: {:.300}", message.substr(message.find(' ') + 1));
}

}  // namespace ricci::runtime
