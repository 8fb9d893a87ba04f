#pragma once

#include <map>
#include <string_view>

#include "compiler/frontend/statements/uses.hpp"
#include "compiler/request/dynamic_extents.hpp"

namespace ricci::statements {

/// The indices whose extents are dynamic.
using DynamicIndices = std::map<std::string_view, ir::Extent>;

/// For each such index, the subscript that its extent comes from.
using Origins = std::map<std::string_view, const Use*>;

/// Finds the dynamic indices, and unites the axes that each runs along. Throws a `Mistake` unless every index's extent
/// is a constant, or a parameter less a constant, whatever the parameters are.
Origins find_dynamic_indices(const syntax::Statement& statement, const Uses& uses, compiler::DynamicExtents& dynamic);

/// Their extents, given those that were inferred for typical parameters.
DynamicIndices measure(const Origins& origins, const Extents& typical, compiler::DynamicExtents& dynamic);

}  // namespace ricci::statements
