#pragma once

#include "variables.hpp"

#include <memory>

namespace countersign {

struct Function {
    FunctionCode code;
    Variables variables;
};

/// What a call leads to. Either part may be unknown.
struct Callee {
    std::string_view symbol;
    std::optional<Dwarf_Die> entry;
};

/// One module's code and debug information, read as far as they are asked for.
class ModuleCode {
public:
    explicit ModuleCode(std::unique_ptr<const ElfFile> elf);

    [[nodiscard]] const ElfFile& elf() const { return *elf_; }
    [[nodiscard]] DebugIndex& index() { return index_; }
    [[nodiscard]] TypeTable& types() { return types_; }
    /// Only for a module that has a `function_at`.
    [[nodiscard]] const Architecture& architecture() const { return *architecture_; }

    /// Null without debug information, and for an architecture whose code cannot be read.
    [[nodiscard]] const Function* function_at(std::uint64_t address);
    [[nodiscard]] const Variables& parameters_of(Dwarf_Die function);
    [[nodiscard]] Callee callee_of(const Instruction& call);
    /// gcc merges functions whose code is the same, so this one may also stand for one that returns another type.
    [[nodiscard]] bool may_be_merged(Dwarf_Die function);
    /// The symbol whose address the loader stores at `address`; empty if there is none.
    [[nodiscard]] std::string_view import_at(std::uint64_t address);
    /// The type of the variable that has this byte, and the byte's offset.
    [[nodiscard]] TypedPlace global_at(std::uint64_t address);

private:
    std::unique_ptr<const ElfFile> elf_;
    const Architecture* architecture_;
    DebugIndex index_;
    TypeTable types_{index_};
    std::optional<std::unordered_map<std::uint64_t, std::string_view>> imports_;
    std::unordered_map<const void*, Function> functions_;
    std::unordered_map<const void*, Variables> parameters_;
};

}  // namespace countersign
