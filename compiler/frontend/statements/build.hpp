#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/ir/program.hpp"
#include "compiler/request/dynamic_extents.hpp"
#include "compiler/request/request.hpp"

namespace ricci::statements {

/// A program of index statements with nothing fused. Each reduction and each statement defines a temporary, in the type
/// that its arithmetic is done in, and each output is a copy of one. The tensors are the inputs, the words of the
/// scalars, the parameters, the outputs and the temporaries, in that order.
ir::Program build(std::string_view text, const compiler::Request& request, compiler::DynamicExtents& dynamic);

/// A stand-in for all dynamic extents: room for shifts along them, but not so much that a result has too many elements.
std::int64_t stand_in_extent(const compiler::Request& request);

}  // namespace ricci::statements
