#pragma once

// The only ways to name a private symbol. symbols.cmake finds each use, and checks that this Valgrind allows it.

#include "valgrind.hpp"

/// Begins a function that Valgrind calls in place of its own, which is then `ORIGINAL(symbol)`.
#define WRAP(symbol, Result, ...)                   \
    extern "C" Result __real_##symbol(__VA_ARGS__); \
    extern "C" Result __wrap_##symbol(__VA_ARGS__)
#define ORIGINAL(symbol) __real_##symbol
/// The same two names, for assembly.
#define WRAP_NAME(symbol) "__wrap_" #symbol
#define ORIGINAL_NAME(symbol) "__real_" #symbol
/// The name of something that Valgrind defines, for an `asm` label.
#define INTERNAL(symbol) #symbol
/// The same for the only symbol of an object file. Defining it keeps Valgrind's out of the link.
#define REPLACED(symbol) #symbol
