#include "codegen/cpu/nest/calls.hpp"

namespace ricci::cpu {

std::set<ir::Function> scalar_calls_in(const Graph&, const Target&) { return {}; }

}  // namespace ricci::cpu
