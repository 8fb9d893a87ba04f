#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/cuda/walk.hpp"

namespace ricci::cuda {

/// A struct of types, constants and static functions, which is how the kernel library is told about a problem.
class Description {
 public:
  explicit Description(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  Description& field(std::string_view type, std::string_view name);
  Description& type(std::string_view name, std::string_view definition);
  Description& list(std::string_view name, const std::vector<std::string>& types);
  Description& walk(std::string_view name, const Walk& walk);
  Description& number(std::string_view name, std::int64_t value);
  Description& flag(std::string_view name, bool value);

  /// `statements` are whole lines that come before the result.
  Description& function(std::string_view signature, std::string_view result, std::string_view statements = {});

  /// `Index name(Point p)`, the sum of the positions times `strides`.
  Description& offset(std::string_view name, const PerAxis& strides);

  /// `bool name(Point p)`, true if the point is below `limits` on each of `axes`.
  Description& bounds(std::string_view name, const Axes& axes, const PerAxis& limits);

  /// `Point name(Point p)`, the point moved back to at most `last` on each of `axes`.
  Description& clamp(std::string_view name, const Axes& axes, const PerAxis& last);

  std::string text() const;

 private:
  std::string name_;
  std::string members_;
};

}  // namespace ricci::cuda
