#include "compiler/analysis/cost_model.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace ricci::compiler {

FusedSeconds memoized(FusedSeconds seconds) {
  struct Memo {
    std::mutex mutex;
    std::map<std::pair<Pattern, std::string>, std::pair<ir::Kernel, double>> known;
  };
  return [seconds = std::move(seconds), memo = std::make_shared<Memo>()](Pattern pattern, const ir::Kernel& kernel) {
    const std::pair key(pattern, to_string(kernel));  // The text leaves out some details, such as alignments.
    std::unique_lock lock(memo->mutex);
    const auto found = memo->known.find(key);
    if (found != memo->known.end() && found->second.first == kernel) return found->second.second;
    lock.unlock();
    const double result = seconds(pattern, kernel);
    lock.lock();
    memo->known.insert_or_assign(key, std::pair(kernel, result));
    return result;
  };
}

}  // namespace ricci::compiler
