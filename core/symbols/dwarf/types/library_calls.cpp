#include "library_calls.hpp"

#include "symbols/dwarf/library_code.hpp"

#include <algorithm>

namespace countersign {
namespace {

bool begins_with_one_of(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

LibraryCall cpp_call_within(const std::vector<Dwarf_Die>& scopes, TypeTable& types) {
    LibraryCall call;
    for (Dwarf_Die scope : scopes) {
        const char* file = file_attribute(&scope, DW_AT_decl_file);
        const std::string_view name = own_name_of(scope);
        // A pool that lies beneath gives out only a part of the block.
        if (file == nullptr || !is_library_source(file) || name == "do_allocate") {
            call.is_direct = false;
            continue;
        }
        call.is_new = call.is_direct && begins_with_one_of(name, {"make_unique<", "make_unique_for_overwrite<"});
        if (call.is_new) call.type = without_arrays(types.template_argument(scope));
        if (name == "allocate") call.type = pointee_of(types.type_of(scope));
        if (call.type != nullptr) break;
    }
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
        } else if (!begins_with_one_of(name, {"alloc::alloc::", "core::alloc::", "std::alloc::", "__rustc::"})) {
            call.is_direct = false;
            break;
        }
    }
    return call;
}

}  // namespace

LibraryCall library_call_at(std::uint64_t address, ModuleCode& module) {
    const std::vector<Dwarf_Die>& scopes = module.index().scopes_at(address);
    if (scopes.empty()) return {.is_direct = false};
    Dwarf_Die function = declaration_of(scopes.back());
    Dwarf_Die unit;
    const bool is_rust =
        dwarf_diecu(&function, &unit, nullptr, nullptr) != nullptr && dwarf_srclang(&unit) == DW_LANG_Rust;
    return is_rust ? rust_call_within(scopes, module.types()) : cpp_call_within(scopes, module.types());
}

}  // namespace countersign
