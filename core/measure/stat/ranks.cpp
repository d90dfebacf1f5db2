#include <countersign/stat.hpp>
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

namespace countersign {
namespace {

std::optional<std::int64_t> leading_number(std::string_view text) {
    const std::optional number = take_number<std::int64_t>(text);
    return number >= 0 ? number : std::nullopt;
}

std::optional<std::int64_t> number_in_variable(const char* name) { return leading_number(environment_variable(name)); }

/// Slurm lists tasks per node as "4(x2),3": two nodes of four, then one of three.
std::optional<std::int64_t> slurm_tasks_on_this_node() {
    std::string layout = environment_variable("SLURM_STEP_TASKS_PER_NODE");
    if (layout.empty()) layout = environment_variable("SLURM_TASKS_PER_NODE");
    std::int64_t node = number_in_variable("SLURM_NODEID").value_or(0);
    for (const std::string& item : split(layout, ',')) {
        const std::size_t times = item.find("(x");
        node -= times == std::string::npos ? 1 : leading_number(item.substr(times + 2)).value_or(1);
        if (node < 0) return leading_number(item);
    }
    return std::nullopt;
}

}  // namespace

std::optional<Rank> rank_from_environment() {
    // MPI's launchers come first: inside a Slurm job, their ranks inherit the Slurm variables of one daemon per node.
    if (const auto index = number_in_variable("OMPI_COMM_WORLD_RANK"))
        return Rank{*index, number_in_variable("OMPI_COMM_WORLD_SIZE"),
                    number_in_variable("OMPI_COMM_WORLD_LOCAL_SIZE"), environment_variable("PMIX_NAMESPACE")};
    if (const auto index = number_in_variable("PMI_RANK")) {
        const auto local_size = number_in_variable("MPI_LOCALNRANKS");
        return Rank{*index, number_in_variable("PMI_SIZE"), local_size ? local_size : slurm_tasks_on_this_node()};
    }
    // A batch script has a task number too, but no step, and it is not one of the job's ranks.
    const std::string step = environment_variable("SLURM_STEP_ID");
    const auto index = number_in_variable("SLURM_PROCID");
    if (!index || (step.empty() && environment_variable("ENVIRONMENT") == "BATCH")) return std::nullopt;
    const auto size = number_in_variable("SLURM_STEP_NUM_TASKS");
    return Rank{*index, size ? size : number_in_variable("SLURM_NTASKS"), slurm_tasks_on_this_node(),
                step.empty() ? "" : environment_variable("SLURM_JOB_ID") + '.' + step};
}

std::string output_path_for(const std::string& pattern, const std::optional<Rank>& rank) {
    utsname system{};
    ::uname(&system);
    const std::map<char, std::string> replacements{{'r', std::to_string(rank ? rank->index : 0)},
                                                   {'h', system.nodename},
                                                   {'p', std::to_string(::getpid())},
                                                   {'%', "%"}};
    std::string expanded;
    std::string used;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        const bool is_placeholder = pattern[i] == '%' && replacements.contains(pattern[i + 1]);
        if (is_placeholder) used += pattern[++i];
        expanded += is_placeholder ? replacements.at(pattern[i]) : std::string{pattern[i]};
    }

    const auto uses = [&](char letter) { return used.find(letter) != std::string::npos; };
    const bool is_alone = !rank || rank->size == 1;
    const bool is_on_one_host = rank && rank->size && rank->size == rank->local_size;
    std::error_code ignored;
    if (is_alone || uses('r') || (uses('p') && (uses('h') || is_on_one_host)) || expanded.starts_with("/dev/std") ||
        std::filesystem::is_other(expanded, ignored))
        return expanded;
    std::filesystem::path path = expanded;
    return path.replace_extension(replacements.at('r') + path.extension().string());
}

}  // namespace countersign
