#include <countersign/table.hpp>
#include "command.hpp"
#include "registry.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <filesystem>

namespace countersign::cli {
namespace {

bool wants_colour(int stream) {
    return ::isatty(stream) != 0 && environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
}

std::string format_implied_by(const std::string& path) {
    const std::map<std::string, std::string> formats{{".json", "json"}, {".jsonl", "json"},    {".ndjson", "json"},
                                                     {".csv", "csv"},   {".md", "markdown"},   {".html", "html"},
                                                     {".htm", "html"},  {".svg", "svg"},       {".yaml", "yaml"},
                                                     {".yml", "yaml"},  {".folded", "folded"}, {".pprof", "pprof"}};
    const std::filesystem::path file = lower_case(path);
    if (const auto known = formats.find(file.extension()); known != formats.end()) return known->second;
    if (file.string().ends_with(".pb.gz")) return "pprof";
    return file.filename().string().starts_with("callgrind.out") || file.extension() == ".callgrind" ? "callgrind"
                                                                                                     : "table";
}

}  // namespace

std::vector<Option> output_options(std::vector<std::string> formats) {
    return {{"-o,--output", "FILE",
             "write the report here; the extension picks the format, and %r, %h, %p are rank, host, pid"},
            {"--format", "FORMAT", "the report's format", std::move(formats)}};
}

void refuse_foreign_extension(const Option& format, const Arguments& arguments) {
    const std::string path = arguments.text("output");
    const std::string implied = format_implied_by(path);
    if (arguments.has("format") || std::ranges::count(format.choices, implied) != 0) return;
    throw Error{"this command cannot write " + implied + ", which the name '" + path + "' asks for",
                "choose one of " + joined(format.choices, ", ") + " with the extension or --format" +
                    (implied == "html" ? "; `countersign report` makes a page from a saved run" : "")};
}

Output::Output(const Arguments& arguments, int stream)
    : stream_{stream}, format_{arguments.text("format", format_implied_by(arguments.text("output")))} {
    if (!arguments.has("output")) return;
    const std::string path = arguments.text("output");
    if (path == "-")
        stream_ = STDOUT_FILENO;
    else
        file_.emplace(output_path_for(path, rank_from_environment()));
}

bool Output::colour() const { return !file_ && wants_colour(stream_); }

void Output::write(std::string_view text) { file_ ? file_->write(text) : write_all(stream_, text, "the report"); }

void Output::append(std::string_view text) { file_ ? file_->append(text) : write_all(stream_, text, "the report"); }

void Output::finish() {
    if (file_) file_->finish();
}

void Output::report(const Run& run, const std::function<std::string(const Run&, bool colour)>& table,
                    const std::function<std::string(const Run&)>& other) {
    const bool is_data = format_ == "json" || format_ == "csv" || (other && format_ != "table");
    const auto show_table = [&] { write_all(stream_, table(run, wants_colour(stream_)), "the report"); };
    try {
        write(format_ == "json" ? to_json(run) : !is_data ? table(run, colour()) : other ? other(run) : to_csv(run));
    } catch (const Error&) {
        if (file_) show_table();
        throw;
    }
    if (!file_) return;
    if (is_data && ::isatty(stream_) != 0)
        show_table();
    else if (run.settings.contains(setting_key::backend_choice) && !run.readings.empty() && stream_ == STDERR_FILENO)
        notice("using " + run.readings.front().backend + " (auto: " + run.settings.at(setting_key::backend_choice) +
               ')');
}

void notice(std::string_view message) {
    std::string text = "countersign: ";
    for (const std::string& line : split(message, '\n')) text += printable(line) + '\n';
    // If stderr itself is broken, the exit status is all that is left to tell.
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace countersign::cli
