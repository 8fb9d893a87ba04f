#include "runtime/compile/precompiled.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <mutex>

#include "compiler/frontend/interface.hpp"
#include "compiler/support/busy.hpp"
#include "compiler/support/fail.hpp"
#include "compiler/support/worker.hpp"
#include "runtime/base/bounded_map.hpp"
#include "runtime/base/log.hpp"
#include "runtime/cache/stores.hpp"
#include "runtime/compile/jit_setting.hpp"
#include "runtime/compile/likeness.hpp"
#include "runtime/compile/outdated.hpp"
#include "runtime/compile/plans.hpp"
#include "runtime/compile/serving.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/manifest/manifest.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/recipe/reorder.hpp"
#include "runtime/recipe/serialize.hpp"

namespace ricci::runtime {
namespace {

struct Listing {
  std::filesystem::file_time_type last_change;
  std::vector<StoredProblem> entries{};
};

/// What has been read of the stores. So the calls that one entry serves share its code.
struct Memo {
  std::mutex mutex;
  BoundedMap<std::shared_ptr<const Listing>, 64> listings;
  BoundedMap<Plan, most_plans_in_memory> plans;
};

Memo& the_memo() {
  static auto& memo = *new Memo;  // Outlives the user's static objects.
  return memo;
}

template <class Use>
auto with_memo(const Use& use) {
  const Busy busy;
  const std::scoped_lock lock(the_memo().mutex);
  return use(the_memo());
}

std::shared_ptr<const Listing> list_entries(const Store& store) {
  Listing listing{store.last_change()};
  auto known = with_memo([&](Memo& memo) {
    const auto* found = memo.listings.find(store.identity);
    return found != nullptr ? *found : nullptr;
  });
  if (known && known->last_change == listing.last_change) return known;
  for (std::string& key : store.keys()) {
    try {
      listing.entries.emplace_back(std::move(key));
    } catch (const Error& error) {
      log(fmt::format("ignoring an entry of {}: {}", store.name(), error.what()));
    }
  }
  const auto made = std::make_shared<const Listing>(std::move(listing));
  return with_memo([&](Memo& memo) { return memo.listings.put(store.identity, made); });
}

/// Throws if a plan, from any build of Ricci and any machine, cannot run on this one.
void check_runs_here(const Recipe& recipe, const Problem& own, const Store& store) {
  if (const std::string_view fault = mended_fault_in(recipe, own); !fault.empty()) {
    fail(ErrorKind::file, "an earlier Ricci made it, and it {}: renew the folder with `ricci cache renew --cache {}`",
         fault, store.name());
  }
  if (recipe.features.empty()) return;
  std::vector<std::string> lacking;
  std::ranges::set_difference(recipe.features, backend_for(recipe.target).provenance(recipe.target).features,
                              std::back_inserter(lacking));
  if (!lacking.empty()) fail(ErrorKind::device, "this processor lacks {}", fmt::join(lacking, ", "));
}

/// The plan under a key, which is that of the problem `own`, with its names in the order of the signature.
std::optional<Plan> load_entry(const Store& store, const std::string& key, const Problem& own,
                               const Signature& signature) {
  std::string place =
      fmt::format("{}\n{}\n{}", store.identity, key, key_of({.expression = "", .signature = signature}));
  std::optional<Plan> plan = with_memo([&](Memo& memo) {
    const Plan* found = memo.plans.find(place);
    return found != nullptr ? std::optional(*found) : std::nullopt;
  });
  if (plan) return plan;

  const std::optional<std::string> payload = store.payload(key);
  std::optional<Recipe> recipe = payload ? unless_damaged(deserialize, *payload) : std::nullopt;
  if (recipe) recipe = reorder(std::move(*recipe), signature);
  if (!recipe) return std::nullopt;
  check_runs_here(*recipe, own, store);
  recipe->unguarded_launch = find_unguarded_launch(*recipe);
  plan = make_plan(std::move(*recipe));
  return with_memo([&](Memo& memo) { return memo.plans.put(std::move(place), *plan); });
}

void check_declares_aliases(const Recipe& recipe, const Problem& problem) {
  for (const Alias& alias : problem.aliases) {
    const auto declares = [&](bool is_exact) {
      return std::ranges::count(recipe.aliases, Alias{alias.output, alias.input, is_exact}) > 0;
    };
    if (declares(false) || declares(alias.is_exact)) continue;
    fail(ErrorKind::argument, "it does not let {} overlap {}", recipe.signature.output(alias.output),
         recipe.signature.input(alias.input));
  }
}

std::vector<std::string> bound_outputs(const Problem& problem) {
  const std::vector<std::string>& names = problem.signature.outputs;
  return {names.begin(), names.begin() + std::min(std::ssize(names), std::ssize(problem.outputs))};
}

/// The plan of `own` as the problem's. Throws if it cannot serve.
Plan adapt(const Plan& plan, const Problem& own, const Problem& problem) {
  const Recipe& recipe = *plan.state().recipe;
  if (waits_for_gathers(recipe) && jit_setting() == Jit::on) {
    fail(ErrorKind::file, "each of its runs would wait for its gathers");
  }
  check_declares_aliases(recipe, problem);
  const bool binds_alike = std::ranges::is_permutation(bound_outputs(own), bound_outputs(problem));
  if (!binds_alike && !(ignores_outputs(problem) && ignores_outputs(own))) {
    fail(ErrorKind::argument, "it is given other outputs, from which the statements take an extent or a type");
  }

  Plan::State state = plan.state();
  state.inputs.assign(problem.inputs.begin(), problem.inputs.end());
  if (&own != &problem) state.outputs = all_outputs(problem);
  const auto is_static = [](const Spec& spec) { return spec.dynamic.empty(); };
  if (std::ranges::all_of(state.inputs, is_static) && std::ranges::all_of(state.outputs, is_static)) {
    state.workspace_bytes = Fit(recipe, state.inputs, state.outputs).workspace_bytes();
  } else if (state.outputs != recipe.outputs) {
    fail(ErrorKind::argument, "its outputs have other specs");
  }
  if (std::cmp_greater(state.workspace_bytes, problem.memory_limit)) {
    fail(ErrorKind::memory, "it needs {} bytes of workspace, and the limit is {}", state.workspace_bytes,
         problem.memory_limit);
  }
  return Plan(std::make_shared<const Plan::State>(std::move(state)));
}

class Seeker {
 public:
  explicit Seeker(const Problem& problem) : problem_(problem), stores_(precompiled_stores(problem.precompiled)) {}

  Precompiled run() && {
    // No entry is closer than the problem's own, which can be found with no listing.
    for (const std::string& target : backend_for(problem_.target).stored_targets(problem_.target)) {
      Problem there = problem_;
      there.target = target;
      const std::string key = stored_key(there);
      for (const std::shared_ptr<const Store>& store : stores_) {
        if (try_entry(*store, key, problem_)) return std::move(found_);
      }
    }
    if (!stores_.empty()) search();
    return std::move(found_);
  }

 private:
  struct Candidate {
    Likeness likeness;
    const Store* store;
    const StoredProblem* entry;
  };

  void search() {
    all_outputs(problem_);  // A mistake is the caller's, and no entry's.
    const std::string spelling = compiler::bare_spelling(problem_.expression);
    std::vector<std::shared_ptr<const Listing>> listings;
    std::vector<Candidate> candidates;
    for (const std::shared_ptr<const Store>& store : stores_) {
      for (const StoredProblem& entry : listings.emplace_back(list_entries(*store))->entries) {
        candidates.push_back({compare(entry, problem_, spelling), store.get(), &entry});
      }
    }
    std::ranges::stable_sort(candidates, {}, [](const Candidate& each) { return each.likeness.distance; });
    for (const auto& [likeness, store, entry] : candidates) {
      if (!likeness.distance.may_serve()) {
        note_miss(*store, entry->get(), likeness.obstacle);
        return;
      }
      if (try_entry(*store, entry->key, entry->get())) return;
    }
  }

  bool try_entry(const Store& store, const std::string& key, const Problem& own) try {
    const std::optional<Plan> plan = load_entry(store, key, own, problem_.signature);
    if (plan) found_ = {adapt(*plan, own, problem_)};
    return plan.has_value();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::interrupted || error.kind() == ErrorKind::internal) throw;
    note_miss(store, own, error.what());
    return false;
  }

  void note_miss(const Store& store, const Problem& own, std::string_view obstacle) {
    if (!found_.miss.empty()) return;
    found_.miss = fmt::format("the nearest plan in {} does not serve, since {}. Its entry is {}", store.name(),
                              obstacle, manifest_entry(own));
    log(found_.miss);
  }

  const Problem& problem_;
  std::vector<std::shared_ptr<const Store>> stores_;
  Precompiled found_;
};

}  // namespace

Precompiled find_precompiled(const Problem& problem) { return Seeker(problem).run(); }

bool is_precompiled(const Problem& problem) {
  return !precompiled_stores(problem.precompiled).empty() &&
         on_worker([&] { return find_precompiled(problem).plan.has_value(); });
}

void forget_precompiled() {
  with_memo([](Memo& memo) {
    memo.listings.clear();
    memo.plans.clear();
  });
}

}  // namespace ricci::runtime
