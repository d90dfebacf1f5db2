#include "parameters.hpp"

#include "support/lists.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace countersign {
namespace sweep {

std::vector<Setting> all_settings(const std::vector<Parameter>& parameters) {
    std::vector<Setting> settings{{}};
    for (const Parameter& parameter : parameters) {
        if (settings.size() * parameter.values.size() > most_points)
            throw Error{fmt::format("with '{}' the sweep has over {} points", parameter.name, most_points),
                        "sweep fewer values"};
        std::vector<Setting> extended;
        for (const Setting& setting : settings)
            for (const std::string& value : parameter.values) extended.emplace_back(setting)[parameter.name] = value;
        settings = std::move(extended);
    }
    return settings;
}

Setting swept_part(Setting setting, const std::vector<Parameter>& parameters) {
    for (const Parameter& parameter : parameters)
        if (parameter.values.size() == 1) setting.erase(parameter.name);
    return setting;
}

void check_values(const Parameter& parameter) {
    if (parameter.values.empty()) throw Error{"parameter '" + parameter.name + "' has no value", "give one or more"};
    std::set<std::string_view> seen;
    for (const std::string& value : parameter.values)
        if (!seen.insert(value).second)
            throw Error{fmt::format("parameter '{}' has the value '{}' twice", parameter.name, value),
                        "keep one, and use repeats to run it again"};
}

std::string substituted(const std::string& text, const Setting& setting) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto named = std::ranges::find_if(setting, [&](const auto& parameter) {
            return text[at] == '{' && text.compare(at + 1, parameter.first.size() + 1, parameter.first + '}') == 0;
        });
        if (named == setting.end() || (at > 0 && text[at - 1] == '$')) {
            result += text[at];
        } else {
            result += named->second;
            at += named->first.size() + 1;
        }
    }
    return result;
}

}  // namespace sweep

void ExperimentDefinition::set_parameter(const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw Error{"parameter '" + assignment + "' has no value", "write NAME=VALUE"};
    const std::string wanted{trimmed(std::string_view{assignment}.substr(0, equals))};
    const auto parameter = std::ranges::find(parameters, wanted, &Parameter::name);
    if (parameter == parameters.end()) {
        const std::vector<std::string> names = mapped(parameters, &Parameter::name);
        throw Error{fmt::format("experiment '{}' has no parameter '{}'", name, wanted),
                    names.empty() ? "it takes none" : "it takes " + joined(names, ", ")};
    }
    parameter->values = split(std::string_view{assignment}.substr(equals + 1), ',');
    sweep::check_values(*parameter);
}

}  // namespace countersign
