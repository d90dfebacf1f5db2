#include <countersign/doctor.hpp>
#include <countersign/table.hpp>
#include "command.hpp"
#include "support/lists.hpp"
#include "support/machine.hpp"
#include "support/text.hpp"

namespace countersign::cli {
namespace {

/// The shipped backends, even those that were left out of this build, and then any others.
std::vector<std::string> every_backend(const Context& context) {
    std::vector<std::string> names{"perf_event", "simulator", "cachegrind", "papi", "likwid", "pcm", "vtune"};
    for (const std::string& name : context.plugins.backend_names()) add_once(names, name);
    return names;
}

std::string machine_text(const Context& context) {
    Table facts{.rows = {{{"This machine", Tone::heading}}}};
    const auto add = [&](const char* label, const std::string& text) { facts.rows.push_back({{label}, {text}}); };
    add("caches", format_caches(host_caches()) + (under_hypervisor() ? ", as a hypervisor claims them" : ""));
    add("perf_event_paranoid", first_line_of("/proc/sys/kernel/perf_event_paranoid").value_or("no such setting"));
    if (first_line_of("/proc/sys/kernel/nmi_watchdog") == "1") add("nmi_watchdog", "on, which holds one counter");
    try {
        StatRequest request;
        request.command.arguments = {"/proc/self/exe"};
        const Measurement measurement{request, context};
        add("CPU file", measurement.schedule().cpu);
        add("default backend", std::string{measurement.backend().name()} + " (" + measurement.choice_reason() + ')');
    } catch (const Error& error) {
        add("default backend", std::string{"none: "} + error.what());
    }
    return facts.text();
}

std::string diagnoses_text(const std::vector<Diagnosis>& diagnoses) {
    constexpr std::array tones{Tone::good, Tone::warning, Tone::bad};
    Table table{.rows = {{{"Backends", Tone::heading}}}};
    for (const Diagnosis& diagnosis : diagnoses) {
        std::vector<Cell> row{
            {diagnosis.backend},
            {std::string{name_of(diagnosis.health)}, tones.at(static_cast<std::size_t>(diagnosis.health))}};
        const Obstacle& obstacle = diagnosis.obstacle;
        for (const std::string& line :
             {diagnosis.evidence, obstacle.reason, obstacle.remedy.empty() ? "" : "to do: " + obstacle.remedy}) {
            if (line.empty()) continue;
            row.push_back({line});
            table.rows.push_back(std::exchange(row, {{}, {}}));
        }
    }
    return table.text();
}

std::string starter_text(const Context& context) {
    if (context.catalog.knows_host()) return {};
    return '\n' + toned("No CPU file knows this processor", Tone::heading) +
           "\nOnly its architectural events are counted. `countersign import` makes a file from the vendor's lists.\n"
           "Or save this starter as ~/.config/countersign/cpus/mine.yaml and fill it in.\n\n" +
           starter_cpu_file(host_identity(), context.catalog.unmeasured_host_cpu());
}

int run_doctor(const Arguments& arguments) {
    Output output{arguments, STDOUT_FILENO};
    const Context context = context_from(arguments);
    std::vector<Diagnosis> diagnoses;
    for (const std::string& name : arguments.has("backend") ? arguments.list("backend") : every_backend(context))
        diagnoses.push_back(diagnose(name, context));
    if (output.format() != "json" && output.format() != "csv") {
        output.write(coloured_if(output.colour(),
                                 machine_text(context) + '\n' + diagnoses_text(diagnoses) + starter_text(context)));
        return 0;
    }
    Table table{.header = {"backend", "health", "evidence", "reason", "remedy"}};
    for (const Diagnosis& each : diagnoses)
        table.rows.push_back({{each.backend},
                              {std::string{name_of(each.health)}},
                              {each.evidence},
                              {each.obstacle.reason},
                              {each.obstacle.remedy}});
    output.write(output.format() == "json" ? table.json() : table.csv());
    return 0;
}

const Registration doctor_registration{[] {
    return Subcommand{.name = "doctor",
                      .summary = "Test each backend, and say what works here, why the rest does not, and what to do",
                      .most_operands = 0,
                      .option_groups = {{{"-b,--backend", "A,B,...", "test only these backends"}},
                                        output_options(),
                                        config_options()},
                      .run = run_doctor};
}};

}  // namespace
}  // namespace countersign::cli
