#pragma once

#include <countersign/error.hpp>

#include <dlfcn.h>

namespace countersign {

/// The installed tree's root, found from this library's own path so that the tree can be moved.
[[nodiscard]] COUNTERSIGN_API std::string install_root();
/// The path of one of our own helper programs, or of a file beside them.
[[nodiscard]] COUNTERSIGN_API std::string helper_path(const std::string& name);

/// A C function from one of our own libraries that few runs need. The library is never unloaded.
template <class Function>
Function& load_on_demand(const std::string& library, const char* name) {
    void* handle = ::dlopen((install_root() + "/lib/" + library).c_str(), RTLD_NOW);
    void* function = handle == nullptr ? nullptr : ::dlsym(handle, name);
    if (function == nullptr) throw Error{"cannot load " + library + ": " + ::dlerror(), "install countersign again"};
    return *reinterpret_cast<Function*>(function);
}

}  // namespace countersign
