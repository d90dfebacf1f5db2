#pragma once

// Names code by file and offset, which outlive the process and do not depend on where the file was loaded.

#include "exchange.hpp"

namespace countersign::sim {

/// The module of code that comes from no file.
inline constexpr U64 generated_code = 0;

/// One version of one file.
struct Module {
    const char* path;
    FileIdentity identity;
};

void start_sites();
/// Call this as code is mapped: the file may have been rewritten since it last was.
void check_module_at(U64 address);
Place place_of_code(U64 address);
/// A small number for the instruction, the same each time it is translated.
U32 site_at(U64 address);

// The model's thread may call these two.
Place place_of_site(U32 site);
const Module& module_numbered(U64 number);

}  // namespace countersign::sim
