// Makes the shape-free kernels while Ricci is built.
//
// usage: ricci_shape_free FOLDER cpu, or ricci_shape_free FOLDER GPU_TARGET...
//
// It writes `shipped.bin`, which is the block of runtime/recipe/shipped.hpp, and
// `kernels.txt`, which lists them for people. For the CPU it also writes the kernels' objects, and names those in
// `objects.rsp`.
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <span>

#include "runtime/base/file.hpp"
#include "shape_free/shipments.hpp"

namespace ricci::shape_free {
namespace {

using std::filesystem::path;

void write(const path& file, std::string_view bytes) { runtime::Replacement(file).fill({bytes}).commit(); }

/// The linker gets the code, so a recipe need only keep its name.
void move_objects_out(std::span<runtime::Shipment> shipments, const path& folder) {
  std::string names;
  for (runtime::Shipment& shipment : shipments) {
    for (runtime::Recipe& recipe : shipment.recipes) {
      const std::string& name = recipe.launches.front().name;
      const path file = folder / (name + ".o");
      write(file, std::exchange(recipe.binaries.front().code, name));
      names += fmt::format("\"{}\"\n", file.string());
    }
  }
  write(folder / "objects.rsp", names);
}

std::string list(std::span<const runtime::Shipment> shipments) {
  std::string text;
  for (const runtime::Shipment& shipment : shipments) {
    for (std::size_t index = 0; index < shipment.forms.size(); ++index) {
      text += fmt::format("{} {}: {}\n", shipment.target, to_string(shipment.forms[index]),
                          shipment.recipes[index].launches.front().schedule);
    }
  }
  return text;
}

void make(const path& folder, std::span<char*> targets) {
  std::filesystem::create_directories(folder);
  std::vector<runtime::Shipment> shipments;
  for (const std::string target : targets) {
    if (target == "cpu") {
      shipments = cpu_shipments();
      move_objects_out(shipments, folder);
    } else if (std::optional<runtime::Shipment> shipment = cuda_shipment(target)) {
      shipments.push_back(std::move(*shipment));
    } else {
      fmt::print("No shape-free kernels for {}, which this NVRTC does not know\n", target);
    }
  }
  write(folder / "kernels.txt", list(shipments));
  write(folder / "shipped.bin", pack(shipments));
}

}  // namespace
}  // namespace ricci::shape_free

int main(int count, char** arguments) try {
  const std::span words(arguments, count);
  if (count < 2) throw std::invalid_argument("usage: ricci_shape_free FOLDER TARGET...");
  ricci::shape_free::make(words[1], words.subspan(2));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
