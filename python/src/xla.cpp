#include "python/src/xla.hpp"

#include <bit>
#include <exception>
#include <map>
#include <ranges>

#include "python/src/calls.hpp"
#include "ricci/statements.hpp"

namespace ricci::python::xla {
namespace {

using Texts = std::map<std::string_view, std::string_view>;

Texts texts_of(const Attributes& attributes) {
  Texts texts;
  for (std::int64_t index = 0; index < attributes.count; ++index) {
    const Text& name = *attributes.names[index];
    const Text& value = *attributes.values[index];
    texts.emplace(std::string_view(name.data, name.size), std::string_view(value.data, value.size));
  }
  return texts;
}

/// Each line is a name, `=` and a value.
std::vector<std::pair<std::string, std::string_view>> lines_of(std::string_view text) {
  std::vector<std::pair<std::string, std::string_view>> lines;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    lines.emplace_back(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  return lines;
}

/// One that is not there is None.
template <class T>
std::optional<T> number_in(const Texts& texts, std::string_view name) {
  if (!texts.contains(name)) return std::nullopt;
  return std::visit([](auto held) { return static_cast<T>(std::real(held)); },
                    parse_number(texts.at(name)).value().value());
}

Options options_in(const Texts& texts) {
  return make_options(std::nullopt, "", texts.at("precision"), number_in<std::size_t>(texts, "memory_limit"),
                      texts.at("tune") == "True", std::string(texts.at("precompiled")), texts.at("dynamic") == "True",
                      texts.at("specialize"), number_in<int>(texts, "threads").value(),
                      std::stoull(std::string(texts.at("seed"))), number_in<std::uint64_t>(texts, "steps"),
                      number_in<double>(texts, "seconds"));
}

Failure* execute(const Frame& frame) {
  const Texts texts = texts_of(frame.attributes);
  Options options = options_in(texts);
  Device device = Device::cpu();
  if (texts.at("platform") == "cuda") {
    Question<void*> stream{{sizeof stream, nullptr}, frame.context, nullptr};
    Question<std::int32_t> ordinal{{sizeof ordinal, nullptr}, frame.context, 0};
    if (Failure* failure = frame.api->get_stream(&stream)) return failure;
    if (Failure* failure = frame.api->get_ordinal(&ordinal)) return failure;
    options.stream = static_cast<CUstream_st*>(stream.answer);
    device = Device::cuda(ordinal.answer);
  }
  std::vector<Binding> bindings;
  std::vector<std::string> results;
  for (const Buffers* list : {&frame.arguments, &frame.results}) {
    Buffer* const* next = list->buffers;
    for (const auto& [name, text] : lines_of(texts.at(list == &frame.results ? "results" : "inputs"))) {
      const Spec spec = parse_spec(text);
      bindings.emplace_back(name, view((*next++)->data, spec.dtype, spec.shape, spec.strides, device));
      if (list == &frame.results) results.push_back(name);
    }
  }
  for (const auto& [name, text] : lines_of(texts.at("numbers"))) {
    const std::optional<Number> number = parse_number(text);
    bindings.push_back(number ? Binding(name, *number) : Binding(name, constant_on(device, std::string(text))));
  }
  run_for(texts.at("program"), bindings, results, options);
  return nullptr;
}

}  // namespace

Failure* handle(Frame* frame) noexcept try {
  Extension* extension = frame->head.extension;
  if (extension == nullptr || extension->type != metadata_extension) return execute(*frame);
  Metadata& metadata = *reinterpret_cast<MetadataExtension*>(extension)->metadata;
  metadata.version = {{sizeof(Version), nullptr}, 0, 1};
  metadata.traits = 0;
  return nullptr;
} catch (const std::exception& error) {
  NewFailure failure{{sizeof failure, nullptr}, error.what(), invalid_argument};
  return frame->api->make_failure(&failure);
}

}  // namespace ricci::python::xla
