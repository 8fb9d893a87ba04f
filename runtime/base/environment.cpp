#include "runtime/base/environment.hpp"

#include <strings.h>

#include <array>

#include "compiler/support/fail.hpp"

namespace ricci::runtime {

bool is_on(const char* name, bool by_default) {
  const std::string value(environment(name));
  if (value.empty()) return by_default;
  constexpr std::array words = {"0", "1", "off", "on", "false", "true", "no", "yes"};
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (strcasecmp(value.c_str(), words[index]) == 0) return index % 2 == 1;
  }
  fail(ErrorKind::argument, "{} is '{}', which is neither on nor off", name, value);
}

}  // namespace ricci::runtime
