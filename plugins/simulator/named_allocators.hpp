#pragma once

#include <countersign/plan.hpp>
#include "exchange.hpp"
#include "support/text.hpp"

namespace countersign::sim {

/// The tool cannot demangle, so it looks for this in symbols: "5Arena4take" for "Arena::take".
inline std::string mangled_part(const std::string& function) {
    std::string mangled;
    for (const std::string& name : split(function, ':')) mangled += std::to_string(name.size()) + name;
    return mangled;
}

inline void name_allocators(Exchange& exchange, const std::vector<NamedAllocator>& allocators) {
    constexpr std::uint32_t register_arguments = 6;
    if (allocators.size() > Exchange::most_allocators)
        throw Error{"more than " + std::to_string(Exchange::most_allocators) + " allocators are named",
                    "name only the innermost, which the others call"};
    for (const auto& [function, size_argument] : allocators) {
        Exchange::NamedAllocator& named = exchange.allocators.at(exchange.allocator_count++);
        const std::string mangled = mangled_part(function);
        if (mangled.empty() || std::max(function.size(), mangled.size()) >= named.name.size() ||
            function.find_first_of("(< ") != std::string::npos)
            throw Error{"'" + printable(function) + "' cannot name an allocator",
                        "give its name without parameters or template arguments, as in Arena::take"};
        if (size_argument < 1 || size_argument > register_arguments)
            throw Error{"the size cannot be argument " + std::to_string(size_argument) + " of " + printable(function),
                        "give one from 1 to " + std::to_string(register_arguments)};
        function.copy(named.name.data(), function.size());
        mangled.copy(named.mangled.data(), mangled.size());
        named.size_argument = static_cast<U8>(size_argument);
    }
}

}  // namespace countersign::sim
