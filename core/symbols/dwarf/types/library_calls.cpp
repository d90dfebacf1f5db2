#include "library_calls.hpp"

#include "symbols/dwarf/demangle.hpp"
#include "symbols/dwarf/library_code.hpp"

#include <algorithm>

namespace countersign {
namespace {

bool begins_with_one_of(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_allocate(std::string_view name) {
    return name == "allocate" || name == "_M_allocate" || name == "_M_get_node" || name == "_M_allocate_node";
}

/// What a method of an allocator or of a vector allocates; null for any other function.
const Type* type_allocated_by(Dwarf_Die function, TypeTable& types) {
    if (is_allocate(own_name_of(function))) return pointee_of(types.type_of(function));
    const std::optional<Dwarf_Die> owner = types.scope_of(function);
    const bool is_vectors =
        owner && begins_with_one_of(types.scoped_name(*owner), {"std::vector<", "std::_Vector_base<"});
    return is_vectors ? types.template_argument(*owner) : nullptr;
}

/// gcc merges the copies of these functions for types of one size, so the outermost has the last word.
void read_outwards(std::span<const Dwarf_Die> scopes, TypeTable& types, LibraryCall& call) {
    for (const Dwarf_Die& scope : scopes) {
        const Type* const type = type_allocated_by(scope, types);
        if (type == nullptr || (call.outer_type != nullptr && type->bytes != call.outer_type->bytes)) return;
        call.outer_type = type;
        // What calls these may be a vector of such vectors.
        if (begins_with_one_of(own_name_of(scope), {"vector", "operator="})) return;
    }
    call.continues_in_caller = true;
}

LibraryCall cpp_call_within(std::span<const Dwarf_Die> scopes, TypeTable& types) {
    LibraryCall call;
    for (std::span rest = scopes; !rest.empty() && call.type == nullptr; rest = rest.subspan(1)) {
        Dwarf_Die scope = rest.front();
        const char* file = file_attribute(&scope, DW_AT_decl_file);
        const std::string_view name = own_name_of(scope);
        // A pool that lies beneath gives out only a part of the block.
        if (file == nullptr || !is_library_source(file) || name == "do_allocate") {
            call.is_direct = false;
        } else if (is_allocate(name) && type_allocated_by(scope, types) != nullptr) {
            read_outwards(rest, types, call);
            call.type = call.outer_type;
        } else if (call.is_direct && begins_with_one_of(name, {"make_unique<", "make_unique_for_overwrite<"})) {
            call.is_new = true;
            call.type = without_arrays(types.template_argument(scope));
        }
    }
    if (call.type == nullptr) read_outwards(scopes, types, call);
    return call;
}

LibraryCall rust_call_within(const std::vector<Dwarf_Die>& scopes, TypeTable& types) {
    LibraryCall call{.is_rust = true};
    // LLVM merges this function's copies for all types of one size, so only its caller knows the type.
    if (own_name_of(scopes.back()).starts_with("grow_one<")) return call;
    for (const Dwarf_Die& scope : scopes) {
        const std::string name = types.scoped_name(scope);
        if (begins_with_one_of(name, {"alloc::raw_vec::", "alloc::vec::", "alloc::boxed::"})) {
            call.type = without_arrays(types.template_argument(scope, "T"));
            if (call.type != nullptr) break;
        } else if (!begins_with_one_of(
                       name, {"alloc::alloc::", "core::alloc::", "std::alloc::", "std::sys::", "__rustc::"})) {
            call.is_direct = false;
            break;
        }
    }
    return call;
}

}  // namespace

LibraryCall library_call_at(std::uint64_t address, ModuleCode& module) {
    const std::vector<Dwarf_Die>& scopes = module.index().scopes_at(address);
    if (scopes.empty()) {
        // Without optimization, Rust calls its library's own copies, which may have no debug information.
        const ElfSymbol* const symbol = module.elf().symbol_at(address);
        const bool passes_on =
            symbol != nullptr && source_name(symbol->name).starts_with("<alloc::raw_vec::RawVecInner");
        return {.is_direct = passes_on, .is_rust = passes_on};
    }
    Dwarf_Die function = declaration_of(scopes.back());
    Dwarf_Die unit;
    const bool is_rust =
        dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr && dwarf_srclang(&unit) == DW_LANG_Rust;
    return is_rust ? rust_call_within(scopes, module.types()) : cpp_call_within(scopes, module.types());
}

}  // namespace countersign
