// Valid programs of index statements, each of which depends on its seed and its size alone. The size is about the most
// positions that one statement visits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/support/program_problem.hpp"

namespace ricci::test {

/// One to four statements, drawn from the whole language: every type, function, reduction and form of subscript;
/// scalars, several outputs, merged axes, assignments to a part, and outputs in place or in an input's memory.
ProgramProblem random_program(std::uint64_t seed, std::int64_t size);

/// A program of a shape that fuses: an epilogue, a softmax, an epilogue reduction, a semiring, a convolution, siblings
/// and so on, with random extents, types, layouts and precision. Any `count_fusable_shapes()` seeds in a row have one
/// of each.
ProgramProblem random_fusable_program(std::uint64_t seed, std::int64_t size);

/// What some of those shapes have, and a rare way through a back end needs.
enum class Trait : std::uint8_t { none, mirror, stencil, semiring, epilogue_reduction };

ProgramProblem random_program_with(Trait trait, std::uint64_t seed, std::int64_t size);

std::size_t count_fusable_shapes();

}  // namespace ricci::test
