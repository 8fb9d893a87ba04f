#include "cli/caches.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <iterator>

#include "cli/progress.hpp"
#include "cli/support.hpp"
#include "ricci/cache.hpp"

namespace ricci::cli {
namespace {

using Kind = CacheEntry::Kind;

constexpr std::array kind_names = {"plan", "binary", "order"};

std::string entries(std::size_t count) { return fmt::format("{} {}", count, count == 1 ? "entry" : "entries"); }

std::string mebibytes(std::uintmax_t bytes) { return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / 0x1p20); }

/// What an entry holds, or else what is wrong with it.
struct Verdict {
  bool is_damaged;
  std::string text;
};

Verdict examine(const CacheEntry& entry) try { return {false, describe(entry)}; } catch (const Error& error) {
  return {std::filesystem::exists(entry.path), error.what()};  // Another process may have pruned it.
}

}  // namespace

void compile_manifest(const std::filesystem::path& manifest, const std::vector<std::string>& targets,
                      const std::filesystem::path& folder) {
  const std::string text = read_filled(manifest, "manifest");
  const std::size_t plans = [&] {
    const Progress bar;
    const auto show = [&](std::size_t done, std::size_t total) { bar.show(done, total, "plans"); };
    return precompile(text, folder, {.targets = targets, .progress = show});
  }();
  print(fmt::format("wrote {} {} to {}\n", plans, plans == 1 ? "plan" : "plans", folder.string()));
}

void cache_info(const std::filesystem::path& folder) {
  const std::vector<CacheEntry> all = list_cache(folder);
  std::uintmax_t bytes = 0;
  for (const CacheEntry& entry : all) bytes += entry.bytes;
  print(fmt::format("folder:   {}\nplans:    {}\nbinaries: {}\norders:   {}\nsize:     {}\n", folder.string(),
                    std::ranges::count(all, Kind::plan, &CacheEntry::kind),
                    std::ranges::count(all, Kind::binary, &CacheEntry::kind),
                    std::ranges::count(all, Kind::order, &CacheEntry::kind), mebibytes(bytes)));
  if (folder == cache_folder()) print(fmt::format("limit:    {}\n", mebibytes(cache_limit())));
}

void cache_list(const std::filesystem::path& folder) {
  for (const CacheEntry& entry : list_cache(folder)) {
    const auto [is_damaged, text] = examine(entry);
    const auto used = std::chrono::system_clock::to_time_t(std::chrono::file_clock::to_sys(entry.last_used));
    print(fmt::format("{:%FT%TZ}\t{}\t{}\t{}\t{}{}\n", fmt::gmtime(used),
                      kind_names.at(static_cast<std::size_t>(entry.kind)), entry.bytes, entry.path.filename().string(),
                      is_damaged ? "damaged: " : "", text));
  }
}

bool cache_verify(const std::filesystem::path& folder) {
  const std::vector<CacheEntry> all = list_cache(folder);
  std::size_t damaged = 0;
  for (const CacheEntry& entry : all) {
    const auto [is_damaged, text] = examine(entry);
    if (!is_damaged) continue;
    print(fmt::format("{}: {}\n", entry.path.string(), text));
    ++damaged;
  }
  print(fmt::format("checked {}, and found {} damaged\n", entries(all.size()), damaged));
  return damaged == 0;
}

void cache_prune(const std::filesystem::path& folder, std::uintmax_t limit) {
  std::size_t removed = 0;
  for (const CacheEntry& entry : list_cache(folder)) {
    if (examine(entry).is_damaged && remove_entry(entry)) ++removed;
  }
  print(fmt::format("removed {}\n", entries(removed + prune_cache(folder, limit))));
}

void cache_embed(const std::filesystem::path& folder) {
  constexpr std::size_t bytes_in_a_line = 28;
  std::vector<CacheEntry> plans = list_cache(folder);
  std::erase_if(plans, [](const CacheEntry& entry) { return entry.kind != Kind::plan; });
  std::ranges::sort(plans, {}, &CacheEntry::path);
  std::string files;
  for (const CacheEntry& plan : plans) {
    describe(plan);  // Refuses a damaged one.
    std::ifstream file(plan.path, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    files += "    {\"";
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (at > 0 && at % bytes_in_a_line == 0) files += "\"\n     \"";
      fmt::format_to(std::back_inserter(files), "\\{:o}", static_cast<unsigned char>(bytes[at]));
    }
    files += fmt::format("\", {}}},\n", bytes.size());
  }
  print(fmt::format(R"(// Precompiled plans, as `ricci cache embed` writes them.
#include <ricci/cache.hpp>

#pragma GCC diagnostic ignored "-Woverlength-strings"
[[gnu::init_priority(101)]] static const ricci::ShippedPlans plans = ricci::ShippedPlans::embedded({{
{}}});
)",
                    files));
}

void cache_renew(const std::filesystem::path& folder) {
  print(fmt::format("renewed {}\n", entries(renew_cache(folder))));
}

void cache_clear(const std::filesystem::path& folder) {
  print(fmt::format("removed {}\n", entries(prune_cache(folder, 0))));
}

}  // namespace ricci::cli
