#pragma once

#include "compiler/frontend/syntax/tree.hpp"

namespace ricci::statements {

/// Notes its first value at each use of an index that has one, so that every index can count from 0.
void apply_starts(syntax::Statement& statement);

}  // namespace ricci::statements
