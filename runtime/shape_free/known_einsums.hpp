#pragma once

#include <memory>
#include <string>

#include "compiler/shape_free/labels.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/key.hpp"
#include "runtime/problem/problem.hpp"
#include "runtime/shape_free/library.hpp"

namespace ricci::runtime {

/// What a thread remembers so that a new shape needs no parse, no search and no lock. Each answer follows from its
/// problem alone, so forgetting one changes no result.
class KnownEinsums {
 public:
  const KernelLibrary* library_for(const std::string& target);

  /// Throws for a mistake of syntax or of rank.
  std::shared_ptr<const shape_free::Labelling> labelling(const Problem& problem);

  /// For arithmetic in `type`. Throws if the problem's own order does not fit it.
  std::shared_ptr<const order::Tree> tree(const Problem& problem, const shape_free::Labelling& labelling, DType type,
                                          const KernelLibrary& library);

 private:
  static constexpr std::size_t capacity = 4096;

  std::string target_;
  const KernelLibrary* library_ = nullptr;
  Key key_;
  BoundedMap<std::shared_ptr<const shape_free::Labelling>, capacity> labellings_;
  BoundedMap<std::shared_ptr<const order::Tree>, capacity> trees_;
  std::shared_ptr<const order::Tree> lone_ = std::make_shared<order::Tree>(order::Tree{{0}});
  std::shared_ptr<const order::Tree> pair_ = std::make_shared<order::Tree>(order::Tree{{0, 1}});
};

}  // namespace ricci::runtime
