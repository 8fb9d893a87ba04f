#include "runtime/manifest/json.hpp"

#include <set>
#include <string>
#include <vector>

#include "compiler/support/fail.hpp"
#include "compiler/support/text.hpp"

namespace ricci::runtime {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

/// A pass of its own that keeps nothing, since with a callback the library's time grows as the square of what it keeps.
void check_form(std::string_view text, int max_depth) {
  std::vector<std::set<std::string>> keys(max_depth + 1);
  const Json nothing = Json::parse(text, [&](int depth, Event event, Json& value) {
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (opens && depth >= max_depth) {
      fail(ErrorKind::limit, "the JSON nests deeper than the limit of {}", max_depth);
    }
    if (opens) keys.at(depth + 1).clear();
    if (event == Event::key && !keys.at(depth).insert(value.get<std::string>()).second) {
      fail(ErrorKind::syntax, "an object has the key {} twice", value.dump());
    }
    return opens;
  });
}

/// The library's messages garble a character that is not ASCII, and some of those cannot be seen.
std::string name_stray_character(std::string_view text, const Json::exception& error) {
  const auto* mistake = dynamic_cast<const Json::parse_error*>(&error);
  if (mistake == nullptr || mistake->byte == 0 || mistake->byte > text.size()) return "";
  const auto character = decode(text.substr(mistake->byte - 1));
  if (!character || character->bytes == 1) return "";
  return fmt::format("{} may stand only inside a string: write a plain {}", name_of_character(character->code),
                     is_space(character->code) ? "space" : "ASCII character");
}

}  // namespace

Json parse_json(std::string_view text, int max_depth) try {
  if (text.size() > max_json_bytes) {
    fail(ErrorKind::limit, "the JSON has {} bytes, but the limit is {} MiB", text.size(), max_json_bytes >> 20);
  }
  check_form(text, max_depth);
  return Json::parse(text);
} catch (const Json::exception& error) {
  std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line 1, column 2: ..."
  message.remove_prefix(message.find(' ') + 1);
  const std::string stray = name_stray_character(text, error);
  fail(ErrorKind::syntax, "malformed JSON: {:.300}{}",
       stray.empty() ? message : message.substr(0, message.find(':') + 2), stray);
}

}  // namespace ricci::runtime
