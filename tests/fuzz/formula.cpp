#include "run/formula/formula.hpp"

#include <cmath>
#include <cstdlib>

// A formula is refused with an Error, or has no value or a finite one; and written out again, it has the same.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using countersign::Formula;
    std::optional<Formula> formula;
    try {
        formula.emplace(std::string{data, data + size}, [](std::string_view name) { return name.size() % 2 == 0; });
    } catch (const countersign::Error&) {
        return 0;
    }
    const auto lookup = [](std::size_t name) {
        return name % 5 == 4 ? std::nullopt : std::optional{static_cast<double>(name % 3)};
    };
    const std::optional<double> value = formula->evaluate(lookup).value;
    const Formula again{
        formula->rewritten([&](std::size_t name) { return ' ' + Formula::quoted(formula->names()[name]) + ' '; })};
    if (!std::isfinite(value.value_or(0)) || again.evaluate(lookup).value != value ||
        again.needed(lookup) != formula->needed(lookup))
        std::abort();
    return 0;
}
