#include "registry.hpp"

#include <countersign/table.hpp>
#include "support/lists.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace countersign::cli {
namespace {

std::vector<Subcommand (*)()>& describers() {
    static std::vector<Subcommand (*)()> all;
    return all;
}

}  // namespace

Registration::Registration(Subcommand (*describe)()) noexcept { describers().push_back(describe); }

std::vector<Subcommand> subcommands() {
    std::vector<Subcommand> all = mapped(describers(), [](const auto describe) { return describe(); });
    std::ranges::sort(all, {}, &Subcommand::name);
    return all;
}

Subcommand subcommand_named(const std::string& name) {
    std::vector<std::string> names;
    for (const auto describe : describers()) {
        Subcommand command = describe();
        if (command.name == name) return command;
        names.push_back(command.name);
    }
    throw Error{"there is no command '" + name + "'", did_you_mean(name, names, "see `countersign --help`")};
}

std::vector<Option> options_of(const Subcommand& command) {
    std::vector<Option> options;
    for (const auto& group : command.option_groups) options.insert(options.end(), group.begin(), group.end());
    return options;
}

std::string long_name(const Option& option) { return option.names.substr(option.names.find("--") + 2); }

std::string description_of(const Option& option) {
    return option.choices.empty() ? option.help : option.help + " (" + joined(option.choices, ", ") + ')';
}

std::string overview() {
    Table commands;
    for (const Subcommand& command : subcommands()) commands.rows.push_back({{command.name}, {command.summary}});
    return "countersign counts a program's cache misses and says how far each number can be trusted.\n\n"
           "Usage: countersign COMMAND [OPTIONS]\n\n" +
           commands.text(false) +
           "\nStart with `countersign stat -- PROGRAM`. `countersign COMMAND --help` lists a command's options.\n";
}

std::string help_for(const Subcommand& command) {
    Table options;
    for (const Option& option : options_of(command)) {
        const std::string indent = option.names.starts_with("--") ? "    " : "";
        options.rows.push_back(
            {{indent + joined(split(option.names, ','), ", ") + ' ' + option.value}, {description_of(option)}});
    }
    return command.summary + "\n\nUsage: countersign " + command.name + " [OPTIONS] " + command.operands + "\n\n" +
           options.text(false);
}

}  // namespace countersign::cli
