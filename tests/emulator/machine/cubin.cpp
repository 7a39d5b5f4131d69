#include "tests/emulator/machine/cubin.h"

#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/machine/shadow.h"

extern "C" {
#include "base/process.h"
}

namespace emulator::machine {

namespace fs = std::filesystem;
using Text = std::string_view;

// Mapped for the rest of the process.
static Text map_file(const fs::path &path) {
    int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    size_t size = descriptor < 0 ? 0 : lseek(descriptor, 0, SEEK_END);
    void *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) fault("cannot read %s", path.c_str());
    close(descriptor);
    return {(const char *)start, size};
}

// Other processes may make the same file at the same time.
static fs::path temporary_beside(const fs::path &path) {
    return path.string() + "." + std::to_string(getpid());
}

static void disassemble(std::vector<const char *> options, const fs::path &cubin,
                        const fs::path &listing) {
    options.insert(options.begin(), {EMULATOR_CUDA_TOOL, "nvdisasm", "--print-code"});
    options.insert(options.end(), {cubin.c_str(), nullptr});
    if (process_run(options.data(), listing.c_str()) == 0) return;
    std::string message(map_file(listing).substr(0, 500));
    fs::remove(listing);
    fault("cannot disassemble %s: %s", cubin.c_str(), message.c_str());
}

// Calls `visit` with each line of a kernel's part of a listing, less its indent.
template <typename Visit>
static void each_line(Text listing, const std::string &name, const Visit &visit) {
    size_t begin = listing.find("\n" + name + ":\n");
    if (begin == Text::npos) fault("the disassembler does not list %s", name.c_str());
    listing = listing.substr(begin, listing.find("\n//-----", begin) - begin);
    while ((begin = listing.find_first_not_of(" \t\n")) != Text::npos) {
        Text line = listing.substr(begin, listing.find('\n', begin) - begin);
        listing.remove_prefix(begin + line.size());
        visit(line);
    }
}

static bool is_instruction(Text line) { return line.substr(0, 2) == "/*"; }

class Cubin {
    fs::path path;
    Text file;
    mutable Text listing;
    mutable std::map<uint32_t, const Region *> variables; // by section
    mutable std::map<std::string, Program> programs;

    template <typename T> struct Table {
        const T *first, *last;
        const T *begin() const { return first; }
        const T *end() const { return last; }
    };
    Table<Elf64_Sym> symbols = contents<Elf64_Sym>(".symtab");

    const Elf64_Ehdr &header() const { return *(const Elf64_Ehdr *)file.data(); }

    Table<Elf64_Shdr> sections() const {
        const auto *first = (const Elf64_Shdr *)&file[header().e_shoff];
        return {first, first + header().e_shnum};
    }

    const char *string_at(uint32_t section, uint32_t offset) const {
        return &file[sections().first[section].sh_offset + offset];
    }

    const Elf64_Shdr *find_section(const std::string &name) const {
        for (const Elf64_Shdr &section : sections())
            if (name == string_at(header().e_shstrndx, section.sh_name)) return &section;
        return nullptr;
    }

    // Empty if there is no such section.
    template <typename T> Table<T> contents(const std::string &name) const {
        const Elf64_Shdr *section = find_section(name);
        if (!section) return {};
        const auto *first = (const T *)&file[section->sh_offset];
        return {first, first + section->sh_size / sizeof(T)};
    }

    // .nv.info is a list of records: a format, an attribute, and two bytes that in format 4 are the
    // size of what follows. For these attributes that is a symbol's index and a number.
    enum Attribute { MIN_STACK_SIZE = 0x12, REGISTER_COUNT = 0x2f };
    uint32_t attribute(Attribute wanted, uint32_t symbol) const {
        auto [word, end] = contents<uint32_t>(".nv.info");
        for (; word < end; word += 1 + ((*word & 0xff) == 4 ? (*word >> 16) / 4 : 0))
            if ((*word >> 8 & 0xff) == wanted && word[1] == symbol) return word[2];
        return 0;
    }

    const uint8_t *load_variables(uint32_t index) const {
        const Region *&region = variables[index];
        if (region) return region->data;
        const Elf64_Shdr &section = sections().first[index];
        region = region_create("a module's variables", section.sh_size, 256);
        if (!region) fault("no memory for a module's variables");
        if (section.sh_type != SHT_NOBITS)
            memcpy(region->data, &file[section.sh_offset], section.sh_size);
        shadow_mark_written(region->data, region->bytes);
        return region->data;
    }

    // A bank is the kernel's own or the module's. One holds the addresses of variables.
    std::vector<uint8_t> load_bank(int index, const std::string &kernel) const {
        std::string name = ".nv.constant" + std::to_string(index);
        if (find_section(name + "." + kernel)) name += "." + kernel;
        auto [first, last] = contents<uint8_t>(name);
        std::vector<uint8_t> bank(first, last);
        for (const Elf64_Rela &relocation : contents<Elf64_Rela>(".rela" + name)) {
            const Elf64_Sym &symbol = symbols.first[ELF64_R_SYM(relocation.r_info)];
            if (symbol.st_shndx == SHN_UNDEF) continue; // such as printf, which no kernel can call
            const uint8_t *address =
                load_variables(symbol.st_shndx) + symbol.st_value + relocation.r_addend;
            memcpy(&bank.at(relocation.r_offset), &address, sizeof address);
        }
        return bank;
    }

    // The disassembler takes seconds, so its listing is kept beside the cubin.
    Text read_listing() const {
        if (!listing.empty()) return listing;
        fs::path kept = fs::path(path).replace_extension("sass");
        if (!fs::exists(kept) || fs::last_write_time(kept) < fs::last_write_time(path)) {
            disassemble({}, path, temporary_beside(kept));
            fs::rename(temporary_beside(kept), kept);
        }
        return listing = map_file(kept);
    }

    void load_code(Program &program) const {
        std::vector<std::string> texts;
        each_line(read_listing(), program.name, [&](Text line) {
            if (line.back() == ':')
                program.symbols.labels.emplace(line.substr(0, line.size() - 1),
                                               INSTRUCTION_BYTES * texts.size());
            if (!is_instruction(line)) return;
            line.remove_prefix(line.find_first_not_of(' ', line.find("*/") + 2));
            line = line.substr(0, std::min(line.find(';'), line.find("(*")));
            texts.emplace_back(line.substr(0, line.find_last_not_of(' ') + 1));
        });
        auto [encoding, end] = contents<uint8_t>(".text." + program.name);
        if (end - encoding != INSTRUCTION_BYTES * (ptrdiff_t)texts.size())
            fault("the listing of %s does not match %s", program.name.c_str(), path.c_str());
        for (const std::string &text : texts) {
            program.code.push_back(decode(text, encoding, program.symbols));
            encoding += INSTRUCTION_BYTES;
        }
    }

  public:
    std::map<std::string, uint32_t> kernels; // to the indices of their symbols

    explicit Cubin(const fs::path &at) : path(at), file(map_file(at)) {
        constexpr int ENTRY_POINT = 0x10;
        for (const Elf64_Sym &symbol : symbols)
            if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other == ENTRY_POINT)
                kernels[string_at(find_section(".symtab")->sh_link, symbol.st_name)] =
                    &symbol - symbols.first;
    }

    const Program &program(const std::string &name) const {
        auto [entry, is_new] = programs.try_emplace(name);
        Program &program = entry->second;
        if (!is_new) return program;
        program.name = name;
        program.cubin = this;
        program.registers = attribute(REGISTER_COUNT, kernels.at(name));
        // It is -1 where the compiler cannot tell.
        program.frame_bytes = std::max((int32_t)attribute(MIN_STACK_SIZE, kernels.at(name)), 0);
        const Elf64_Shdr *shared = find_section(".nv.shared." + name);
        program.static_shared_bytes = shared ? shared->sh_size : 0;
        for (int bank = 1; bank < BANKS; bank++) program.banks[bank] = load_bank(bank, name);
        load_code(program);
        return program;
    }

    Text listing_with_lines(const std::string &name) const {
        fs::path made = temporary_beside(path);
        disassemble({"--print-line-info-inline", "--cuda-function-index",
                     std::to_string(kernels.at(name)).c_str()},
                    path, made);
        Text text = map_file(made);
        fs::remove(made);
        return text;
    }
};

static const Cubin &open_cubin(const fs::path &path) {
    static std::map<fs::path, Cubin> opened;
    return opened.try_emplace(path, path).first->second;
}

static const std::map<std::string, const Cubin *> &cubins_by_kernel() {
    static const auto index = [] {
        std::map<std::string, const Cubin *> all;
        std::error_code absent;
        for (const fs::path &path :
             fs::recursive_directory_iterator(EMULATOR_CUBINS "/build", absent))
            if (path.extension() == ".cubin")
                for (const auto &[name, symbol] : open_cubin(path).kernels)
                    all[name] = &open_cubin(path);
        return all;
    }();
    return index;
}

const Program &program_of_build(const std::string &name) {
    auto found = cubins_by_kernel().find(name);
    if (found == cubins_by_kernel().end())
        fault("there is no machine code for %s: it takes a build for sm_90, and cuobjdump",
              name.c_str());
    return found->second->program(name);
}

std::vector<std::string> kernels_of_build() {
    std::vector<std::string> names;
    for (const auto &[name, cubin] : cubins_by_kernel()) names.push_back(name);
    return names;
}

const Program &program_of_cubin(const std::string &cubin, const std::string &name) {
    fs::path path = fs::path(EMULATOR_CUBINS "/nvrtc") /
                    (std::to_string(std::hash<std::string>()(cubin)) + ".cubin");
    if (!fs::exists(path)) {
        fs::create_directories(path.parent_path());
        std::ofstream(temporary_beside(path), std::ios::binary) << cubin;
        fs::rename(temporary_beside(path), path);
    }
    return open_cubin(path).program(name);
}

// A run of lines such as `//## File "PATH", line 7 inlined at ...` holds until the next one.
std::vector<std::vector<std::string>> source_lines(const Program &program) {
    std::vector<std::vector<std::string>> lines;
    std::vector<std::string> current;
    bool in_run = false;
    each_line(program.cubin->listing_with_lines(program.name), program.name, [&](Text line) {
        if (is_instruction(line)) lines.push_back(current), in_run = false;
        const Text before = "//## File \"", between = "\", line ", root = EMULATOR_SOURCES "/";
        if (line.substr(0, before.size()) != before) return;
        if (!in_run) current.clear(), in_run = true;
        line.remove_prefix(before.size());
        if (line.substr(0, root.size()) == root) line.remove_prefix(root.size());
        size_t end = line.find(between);
        Text number = line.substr(end + between.size());
        current.push_back(std::string(line.substr(0, end)) + ":" +
                          std::string(number.substr(0, number.find(' '))));
    });
    return lines;
}

} // namespace emulator::machine
