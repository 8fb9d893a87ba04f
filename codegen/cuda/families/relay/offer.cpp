#include <algorithm>
#include <cmath>

#include "codegen/cuda/families/family.hpp"
#include "codegen/cuda/families/relay/emit.hpp"

namespace ricci::cuda {
namespace {

Offer offer_relay(const Nest& nest, const Settings& settings, std::size_t /*breadth*/) {
  const std::variant<relay::Relay, std::string> found = relay::as_relay(nest);
  const auto* relay = std::get_if<relay::Relay>(&found);
  if (relay == nullptr) return {.refusal = std::get<std::string>(found)};
  Offer offer{.refusal = "its first sum is too long, or its bodies too large, for the registers"};
  for (const relay::Schedule& schedule : schedules_for(*relay, settings.target)) {
    offer.implementations.push_back({.routines = {emit(*relay, schedule)}, .predicted_seconds = schedule.seconds});
  }
  return offer;
}

double quote_relay(const Nest& nest, const Target& target) {
  const std::variant<relay::Relay, std::string> found = relay::as_relay(nest);
  double least = INFINITY;
  if (const auto* relay = std::get_if<relay::Relay>(&found)) {
    for (const relay::Schedule& schedule : schedules_for(*relay, target)) least = std::min(least, schedule.seconds);
  }
  return least;
}

}  // namespace

const Scheduler relay_scheduler = {.offer = offer_relay, .pattern = compiler::Pattern::relay, .quote = quote_relay};

}  // namespace ricci::cuda
