#include "registry.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace countersign::cli {
namespace {

std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text) escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string{letter};
    return escaped;
}

std::string man_page() {
    std::string page = ".TH COUNTERSIGN 1 \"\" \"countersign " COUNTERSIGN_VERSION R"("
.SH NAME
countersign \- count a program's cache misses, and say how far each number can be trusted
.SH SYNOPSIS
.B countersign
.I COMMAND
.RI [ OPTIONS ]
.SH COMMANDS
)";
    for (const Subcommand& command : subcommands()) {
        page +=
            fmt::format(".SS {}\n{}.\n", roff(command.name + " [OPTIONS] " + command.operands), roff(command.summary));
        for (const Option& option : options_of(command))
            page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(joined(split(option.names, ','), ", ")),
                                roff(option.value), roff(description_of(option)));
    }
    return page + R"(.SH EXIT STATUS
The measured program's own, or 128 + the signal that killed it; 125 if countersign itself fails; 126 if the program
cannot be run and 127 if it is not found; 1 for a negative verdict from crosscheck, diff or check.
.SH ENVIRONMENT
.TP
.B COUNTERSIGN_CONFIG_PATH
Folders of CPU files, sets and experiments, searched after \-\-config and before $XDG_CONFIG_HOME/countersign.
.TP
.B COUNTERSIGN_PLUGIN_PATH
Folders of plugins, searched before the installed one.
.SH SEE ALSO
The manual is installed in share/doc/countersign.
)";
}

std::string bash_completion() {
    std::vector<std::string> names;
    std::string value_cases;
    std::string option_cases;
    for (const Subcommand& command : subcommands()) {
        names.push_back(command.name);
        std::vector<std::string> spellings;
        for (const Option& option : options_of(command)) {
            for (const std::string& spelling : split(option.names, ',')) {
                spellings.push_back(spelling);
                if (!option.choices.empty())
                    value_cases += fmt::format("        '{} {}') words='{}' ;;\n", command.name, spelling,
                                               joined(option.choices, " "));
            }
        }
        option_cases += fmt::format("        '{} '*) [[ $current != -* ]] || words='{}' ;;\n", command.name,
                                    joined(spellings, " "));
    }
    return fmt::format(R"(_countersign() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} words=
    [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || return 0
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}{}    esac
    ((COMP_CWORD > 1)) || words='{}'
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _countersign countersign
)",
                       value_cases, option_cases, joined(names, " "));
}

int run_generate(const Arguments& arguments) {
    const std::string& what = arguments.operands.front();
    if (what != "man" && what != "bash") throw Error{"cannot generate '" + what + "'", "choose man or bash"};
    write_all(STDOUT_FILENO, what == "man" ? man_page() : bash_completion(), "the output");
    return 0;
}

const Registration generate_registration{[] {
    return Subcommand{.name = "generate",
                      .summary = "Print the man page, or the completion script for bash",
                      .operands = "man|bash",
                      .least_operands = 1,
                      .most_operands = 1,
                      .run = run_generate};
}};

}  // namespace
}  // namespace countersign::cli
