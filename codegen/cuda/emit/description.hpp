#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/cuda/nest/walk.hpp"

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

  // Those of these functions that need a parameter take a `Located` in place of the point.

  /// `Index name(Point p)`, the sum of the positions times `strides`.
  Description& offset(std::string_view name, std::span<const ir::Size> strides);
  Description& offset(std::string_view name, const PerAxis& strides) { return offset(name, sizes_of(strides)); }

  /// `Index name(const Arguments& arguments)`, which gives the size.
  Description& size(std::string_view name, const ir::Size& size);

  /// `bool name(Point p)`, true if the point is below `limits` on each of `axes`.
  Description& bounds(std::string_view name, const Axes& axes, std::span<const ir::Size> limits);
  Description& bounds(std::string_view name, const Axes& axes, const PerAxis& limits) {
    return bounds(name, axes, sizes_of(limits));
  }

  /// `Point name(Point p)`, the point moved back on each of `axes` until a tile there lies inside the extents.
  Description& clamp(std::string_view name, const Axes& axes, std::span<const ir::Extent> extents, const PerAxis& tile);

  std::string text() const;

 private:
  static std::vector<ir::Size> sizes_of(const PerAxis& numbers) { return {numbers.begin(), numbers.end()}; }

  std::string name_;
  std::string members_;
};

}  // namespace ricci::cuda
