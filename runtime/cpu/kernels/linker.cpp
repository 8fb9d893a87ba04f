#include "runtime/cpu/kernels/linker.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/fail.hpp"
#include "runtime/cpu/kernels/code_pages.hpp"
#include "runtime/cpu/kernels/relocations.hpp"

namespace ricci::cpu {
namespace {

constexpr std::uint64_t most_section_alignment = 4096;

void expect(bool holds, std::string_view otherwise) {
  if (!holds) fail(ErrorKind::device, "cannot link a kernel: {}", otherwise);
}

template <class Record>
std::vector<Record> records_in(std::string_view bytes) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), records.size() * sizeof(Record));
  return records;
}

/// The tables of an object file, each checked to lie inside it.
class ObjectFile {
 public:
  explicit ObjectFile(std::string_view bytes) : bytes_(bytes) {
    const Elf64_Ehdr header = records_in<Elf64_Ehdr>(part(0, sizeof(Elf64_Ehdr))).front();
    expect(bytes.starts_with(ELFMAG) && header.e_type == ET_REL && header.e_machine == own_machine,
           "it is no object file for this processor");
    sections = records_in<Elf64_Shdr>(part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
    expect(table != sections.end() && table->sh_link < sections.size(), "it has no symbols");
    symbols = records_in<Elf64_Sym>(contents(*table));
    names_ = contents(sections[table->sh_link]);
  }

  std::string_view contents(const Elf64_Shdr& section) const { return part(section.sh_offset, section.sh_size); }

  std::string_view name_of(const Elf64_Sym& symbol) const {
    const std::string_view rest = names_.substr(std::min<std::size_t>(symbol.st_name, names_.size()));
    return rest.substr(0, rest.find('\0'));
  }

  std::vector<Elf64_Shdr> sections;
  std::vector<Elf64_Sym> symbols;

 private:
  std::string_view part(std::uint64_t offset, std::uint64_t size) const {
    expect(offset <= bytes_.size() && size <= bytes_.size() - offset, "its object file is cut short");
    return bytes_.substr(offset, size);
  }

  std::string_view bytes_;
  std::string_view names_;
};

/// Kernels have no variables and throw nothing, so they need only code and constants, and all can be sealed as code.
bool is_loaded(const Elf64_Shdr& section) {
  return section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_ALLOC) != 0;
}

/// A stub for each symbol, and then the sections end to end.
class LinkedCode final : public Code {
 public:
  explicit LinkedCode(const ObjectFile& file) {
    auto end = static_cast<std::int64_t>(file.symbols.size() * sizeof(Stub));
    for (const Elf64_Shdr& section : file.sections) {
      const std::uint64_t alignment = std::clamp<std::uint64_t>(section.sh_addralign, 1, most_section_alignment);
      starts_.push_back(is_loaded(section) ? round_up(end, static_cast<std::int64_t>(alignment)) : -1);
      if (is_loaded(section)) end = starts_.back() + std::ssize(file.contents(section));
    }
    pages_ = source().take(end);
  }

  ~LinkedCode() override { source().give_back(pages_); }

  void link(const ObjectFile& file, std::string_view name, const FindSymbol& find_symbol) {
    for (std::size_t index = 0; index < file.sections.size(); ++index) {
      if (starts_[index] >= 0) std::ranges::copy(file.contents(file.sections[index]), &pages_[starts_[index]]);
    }
    std::vector<Referent> referents;
    for (const Elf64_Sym& symbol : file.symbols) {
      std::uint8_t* address = locate(file, symbol, find_symbol);
      referents.push_back(write_stub(&pages_[referents.size() * sizeof(Stub)], address));
      if (symbol.st_shndx != SHN_UNDEF && file.name_of(symbol) == name) entry_ = reinterpret_cast<Entry*>(address);
    }
    for (const Elf64_Shdr& section : file.sections) {
      if (section.sh_type != SHT_RELA || section.sh_info >= starts_.size() || starts_[section.sh_info] < 0) continue;
      const CodePages::Pages patched = pages_.subspan(starts_[section.sh_info], file.sections[section.sh_info].sh_size);
      for (const auto [offset, info, addend] : records_in<Elf64_Rela>(file.contents(section))) {
        expect(offset < patched.size() && ELF64_R_SYM(info) < referents.size() &&
                   relocate(ELF64_R_TYPE(info), patched.subspan(offset), referents[ELF64_R_SYM(info)], addend),
               "it has a relocation that cannot be applied");
      }
    }
    if (entry_ == nullptr) fail(ErrorKind::device, "cannot link a kernel: it has no function {}", name);
    if (!CodePages::seal(pages_)) fail(ErrorKind::device, "this process is not allowed to run code that it makes");
  }

  Entry* entry() const override { return entry_; }

 private:
  static CodePages& source() {
    static auto& pages = *new CodePages;  // Plans with static lifetime free their code late.
    return pages;
  }

  /// Null for a symbol that stands for no memory, such as the name of the file.
  std::uint8_t* locate(const ObjectFile& file, const Elf64_Sym& symbol, const FindSymbol& find_symbol) const {
    if (symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0) {
      const std::string name(file.name_of(symbol));
      void* address = find_symbol(name);
      if (address == nullptr) fail(ErrorKind::device, "cannot link a kernel: this system has no function {}", name);
      return static_cast<std::uint8_t*>(address);
    }
    if (symbol.st_shndx >= starts_.size() || starts_[symbol.st_shndx] < 0) return nullptr;
    expect(symbol.st_value <= file.sections[symbol.st_shndx].sh_size, "a symbol lies outside its section");
    return pages_.data() + starts_[symbol.st_shndx] + symbol.st_value;
  }

  std::vector<std::int64_t> starts_;  ///< For each section, its place among the pages, or -1.
  CodePages::Pages pages_;
  Entry* entry_ = nullptr;
};

}  // namespace

std::unique_ptr<Code> link_object(std::string_view object, std::string_view name, const FindSymbol& find_symbol) {
  const ObjectFile file(object);
  auto code = std::make_unique<LinkedCode>(file);
  code->link(file, name, find_symbol);
  return code;
}

}  // namespace ricci::cpu
