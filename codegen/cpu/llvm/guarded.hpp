// Accesses that only some lanes make.
#pragma once

#include "codegen/cpu/llvm/value.hpp"

namespace ricci::cpu {

/// The bits, with those from `count` on cleared, and from `limit` on if that is set.
llvm::Value* first_lanes(Builder& builder, llvm::Value* bits, unsigned count, llvm::Value* limit);

/// Reads each element whose `condition` holds, moved by its shift, and gives zero for the others, whose memory it does
/// not touch. `shifts` has one lane if all have the same.
Value guarded_load(Builder& builder, Elements elements, const Value& condition, const Value& shifts);

/// Writes to `fault` the code of any lane that does not hold, among those that `Elements` would have with this count
/// and limit. The greatest code stays, so the report does not depend on the order of the threads.
void report_faults(Builder& builder, const Value& holds, const Value& codes, unsigned count, llvm::Value* limit,
                   llvm::Value* fault);

}  // namespace ricci::cpu
