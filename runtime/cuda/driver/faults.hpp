// Mistakes that only a kernel can find, such as a gather out of range. It writes their code to a word of pinned host
// memory, so a run that makes none pays nothing, and looking for them after a wait needs no copy.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/cuda/driver/context.hpp"

namespace ricci::cuda {

/// The word for codes with these messages, from code 1 up, in the current context. Like a module, it stays until the
/// context ends, since a queued launch or a captured graph may outlive its plan.
std::uint32_t* fault_word(ContextId context, const std::vector<std::string>& messages);

}  // namespace ricci::cuda
