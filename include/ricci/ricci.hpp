#pragma once

// IWYU pragma: begin_exports
#include "ricci/allocator.hpp"
#include "ricci/binding.hpp"
#include "ricci/cache.hpp"
#include "ricci/device.hpp"
#include "ricci/dlpack.hpp"
#include "ricci/dtype.hpp"
#include "ricci/einsum.hpp"
#include "ricci/error.hpp"
#include "ricci/expression.hpp"
#include "ricci/npy.hpp"
#include "ricci/operations.hpp"
#include "ricci/options.hpp"
#include "ricci/order.hpp"
#include "ricci/plan.hpp"
#include "ricci/precision.hpp"
#include "ricci/spec.hpp"
#include "ricci/statements.hpp"
#include "ricci/tensor.hpp"
#include "ricci/version.hpp"
#include "ricci/views.hpp"
// IWYU pragma: end_exports
