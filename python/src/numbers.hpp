// The values that a call takes beside its library's arrays.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ricci/ricci.hpp"

namespace ricci::python {

/// A plain number, or the spec of a constant.
using Plain = std::variant<bool, std::int64_t, double, std::complex<double>, std::string>;
using Numbers = std::vector<std::pair<std::string, Plain>>;

void add_numbers(std::vector<NamedSpec>& names, const Numbers& numbers);
void add_numbers(std::vector<Binding>& bindings, const Numbers& numbers, Device device);

/// The constant of a spec. Those that were used lately are kept, so that a call copies nothing to its device.
Tensor constant_on(Device device, const std::string& spec);

}  // namespace ricci::python
