#include "demangle.hpp"

// Otherwise the header declares it again, in a way that C++ refuses.
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include <cstdlib>
#include <memory>

namespace countersign {

bool is_rust(std::string_view symbol) {
    // The older mangling is C++'s, with a last part of "h" and 16 digits.
    constexpr std::size_t hash_part_bytes = 19;
    const std::size_t hash = symbol.starts_with("_ZN") ? symbol.rfind("17h") : std::string_view::npos;
    return symbol.starts_with("_R") || (hash != std::string_view::npos && symbol.size() > hash + hash_part_bytes &&
                                        symbol[hash + hash_part_bytes] == 'E');
}

std::string source_name(std::string_view symbol) {
    // Rust's older mangling has dots of its own.
    const std::size_t first_suffix = symbol.starts_with("_ZN") && is_rust(symbol) ? symbol.rfind("17h") : 1;
    for (const char* suffix : {"@", ".constprop.", ".isra.", ".part.", ".cold", ".lto_priv.", ".llvm.", ".__uniq."})
        symbol = symbol.substr(0, symbol.find(suffix, first_suffix));
    std::string name{symbol};
    // gfortran's is "__module_MOD_name", which the library does not know.
    if (const std::size_t middle = name.find("_MOD_"); name.starts_with("__") && middle != std::string::npos)
        return name.replace(middle, std::string_view{"_MOD_"}.size(), "::").substr(2);
    const std::unique_ptr<char, void (*)(void*)> demangled{
        cplus_demangle(name.c_str(), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI), std::free};
    return demangled ? demangled.get() : name;
}

}  // namespace countersign
