#include "library_code.hpp"

#include "demangle.hpp"

#include <algorithm>
#include <array>

namespace countersign {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace

bool is_system_library(std::string_view path) {
    return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/valgrind/"}) &&
           path.find(".so", path.rfind('/')) != std::string_view::npos;
}

bool is_library_source(std::string_view path) {
    constexpr std::array folders{"/include/c++/", "/lib/gcc/",     "/lib/clang/",         "/libstdc++-v3/",
                                 "/libgfortran/", "/lib/rustlib/", "cargo/registry/src/", "cargo/git/checkouts/"};
    return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/local/include/", "/rustc/", "/rust/deps/",
                                  "/usr/src/rustc-", "/usr/local/go/", "/usr/share/go-"}) ||
           std::ranges::any_of(folders,
                               [&](const char* folder) { return path.find(folder) != std::string_view::npos; });
}

bool is_library_function(std::string_view symbol, std::string_view function) {
    if (is_rust(symbol))
        return starts_with_any(function.substr(function.starts_with('<') ? 1 : 0),
                               {"std::", "core::", "alloc::", "hashbrown::", "__rustc::"});
    constexpr std::array<std::string_view, 14> of_c{"malloc",   "calloc",  "realloc", "free",     "aligned_alloc",
                                                    "memalign", "xmalloc", "xcalloc", "xrealloc", "posix_memalign",
                                                    "strdup",   "xstrdup", "mmap",    "_start"};
    return std::ranges::count(of_c, function) != 0 ||
           starts_with_any(
               symbol, {"_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx", "_Znw", "_Zna", "_Zdl", "_Zda",
                        "_gfortran_", "_int_", "__libc_", "__mem", "__str", "__cxa_", "__rust_"});
}

}  // namespace countersign
