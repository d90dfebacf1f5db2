#include "command.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace countersign::cli {
namespace {

template <class Number>
std::optional<Number> number_in_range(const Arguments& arguments, const std::string& option, Number least, Number most,
                                      const char* kind) {
    if (!arguments.has(option)) return std::nullopt;
    const std::string text = arguments.text(option);
    const std::optional<Number> number = countersign::number_in<Number>(text);
    if (!number || *number < least || *number > most)
        throw Error{fmt::format("--{} cannot be '{}'", option, text),
                    fmt::format("give {} from {} to {}", kind, least, most)};
    return number;
}

}  // namespace

std::string Arguments::text(const std::string& option, const std::string& fallback) const {
    return has(option) ? options.at(option).back() : fallback;
}

std::vector<std::string> Arguments::all(const std::string& option) const {
    return has(option) ? options.at(option) : std::vector<std::string>{};
}

std::vector<std::string> Arguments::list(const std::string& option) const {
    std::string text = joined(all(option), ",");
    if (option != "events") return split(text, ',');
    // As in perf, the commas of "cpu/event=0x2e,umask=0x41/" belong to the event. Its "{groups}" are the planner's job.
    bool between_slashes = false;
    for (char& letter : text) {
        between_slashes ^= letter == '/';
        if ((letter == ',' && !between_slashes) || letter == '{' || letter == '}') letter = '\n';
    }
    return split(text, '\n');
}

std::optional<double> Arguments::number(const std::string& option, double least, double most) const {
    return number_in_range(*this, option, least, most, "a number");
}

std::optional<std::int64_t> Arguments::whole(const std::string& option, std::int64_t least, std::int64_t most) const {
    return number_in_range(*this, option, least, most, "a whole number");
}

}  // namespace countersign::cli
