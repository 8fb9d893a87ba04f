// Faults that users reported against other einsum libraries, as listed in the shared file cases/bugs.tsv.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/check.hpp"

namespace ricci::test {

struct ReportedBug {
  std::string url{};
  Problem problem{};
  std::string expected{};  ///< "float32[2] [20,92]", "ERROR", or prose.

  bool expects_error() const { return expected == "ERROR"; }
  bool expects_values() const;

  /// Element n of operand k is n + 1 + k.
  std::vector<Tensor> operands(Device device) const;

  /// Checks the shape and the elements of a result against the listed ones.
  void check_values(const Tensor& result) const;

  DType result_type() const;
};

/// Skips the test if the file is absent.
std::vector<ReportedBug> reported_bugs();

/// The one whose address ends so: "numpy/issues/5907".
ReportedBug reported_bug(std::string_view ending);

}  // namespace ricci::test
