#pragma once

#include "codegen/cuda/families/chain/schedule.hpp"
#include "codegen/implementation.hpp"

namespace ricci::cuda::chain {

codegen::Routine emit(const Chain& chain, const Schedule& schedule, const Target& target);

}  // namespace ricci::cuda::chain
