// The commands that fill and tend cache folders.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ricci::cli {

void compile_manifest(const std::filesystem::path& manifest, const std::vector<std::string>& targets,
                      const std::filesystem::path& folder);

void cache_info(const std::filesystem::path& folder);
void cache_list(const std::filesystem::path& folder);

/// Whether every entry is whole.
bool cache_verify(const std::filesystem::path& folder);

/// Removes damaged entries, and then the least lately used until the rest fit the limit.
void cache_prune(const std::filesystem::path& folder, std::uintmax_t limit);

/// Prints C++ that puts the folder's plans in any program that it is compiled into.
void cache_embed(const std::filesystem::path& folder);

void cache_renew(const std::filesystem::path& folder);
void cache_clear(const std::filesystem::path& folder);

}  // namespace ricci::cli
