#include "function_names.hpp"

#include <cctype>

namespace countersign {

std::string_view without_parameters(std::string_view function) {
    const std::size_t last = function.rfind(')');
    // The bracket may belong to a scope, as in "(anonymous namespace)::f".
    if (last == std::string_view::npos || function.find("::", last) != std::string_view::npos) return function;
    int depth = 0;
    for (std::size_t end = last + 1; end-- > 0;) {
        depth += function[end] == ')' ? 1 : function[end] == '(' ? -1 : 0;
        if (depth == 0) return ends_in_operator(function.substr(0, end)) ? function : function.substr(0, end);
    }
    return function;
}

std::string bare_name(std::string_view function) {
    function = without_parameters(function);
    if (function.starts_with('[')) return std::string{function};
    std::string bare;
    int depth = 0;
    for (std::size_t i = 0; i < function.size(); ++i) {
        const char letter = function[i];
        const bool is_in_word = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
        if (depth == 0 && !is_in_word && ends_in_operator(bare)) return bare.append(function.substr(i));
        // Rust spells a method's type as "<Type as Trait>::method".
        if (i == 0 && letter == '<') continue;
        if (std::string_view{"<([{"}.find(letter) != std::string_view::npos) ++depth;
        const bool closes = std::string_view{">)]}"}.find(letter) != std::string_view::npos;
        const bool ends_return_type = depth == 0 && letter == ' ' && function.front() != '<';
        if (ends_return_type) bare.clear();
        if (depth == 0 && !closes && !ends_return_type) bare += letter;
        if (closes && depth > 0) --depth;
    }
    return bare;
}

bool is_called(std::string_view function, std::string_view name) {
    const auto ends_in_name = [&](std::string_view spelling) {
        if (!spelling.ends_with(name)) return false;
        spelling.remove_suffix(name.size());
        return spelling.empty() || spelling.ends_with("::") || spelling.ends_with(' ');
    };
    return function == name || ends_in_name(without_parameters(function)) || ends_in_name(bare_name(function));
}

}  // namespace countersign
