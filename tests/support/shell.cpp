#include "support/shell.hpp"
#include "support/text.hpp"

#include <sys/wait.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>

namespace countersign::testing {
namespace {

double value_or_fail(const Value* value, const std::string& name) {
    if (value != nullptr && value->value) return *value->value;
    ADD_FAILURE() << name << (value != nullptr ? " is unavailable: " + value->reason : " is not in the run");
    return NAN;
}

constexpr std::string_view shell_prelude = R"(
export PATH="$BUILD/bin:$BUILD/tests/programs:$PATH" TMPDIR="$PWD/tmp" XDG_CONFIG_HOME="$PWD/config"
unset COUNTERSIGN_CONFIG_PATH COUNTERSIGN_PLUGIN_PATH
unprivileged() {
    ((EUID == 0)) || { "$@"; return; }
    local as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${as_nobody[@]}" test -x "$BUILD" ||
        as_nobody=("$CHECKOUT/tests/support/with-open-checkout" "$CHECKOUT" "${as_nobody[@]}")
    "${as_nobody[@]}" "$@"
}
)";

}  // namespace

std::string source_path(const std::string& relative) { return COUNTERSIGN_SOURCE_DIR "/" + relative; }
std::string quoted_word(const std::string& word) { return shell_words({&word, 1}); }

double reading_value(const Run& run, const std::string& event, const std::optional<std::string>& region) {
    return value_or_fail(run.reading(event, region), event);
}

double metric_value(const Run& run, const std::string& name, const std::optional<std::string>& region) {
    return value_or_fail(run.metric(name, region), name);
}

ShellTest::ShellTest() {
    std::filesystem::create_directories(path("tmp"));
    for (const std::string& folder : {folder_.path(), path(""), path("tmp")})
        std::filesystem::permissions(folder, std::filesystem::perms::all);
}

std::string ShellTest::path(const std::string& name) const { return folder_.path() + "/work/" + name; }

void ShellTest::write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path{path(name)}.parent_path());
    OutputFile{path(name)}.write(content);
}

ShellResult ShellTest::shell(const std::string& script) const {
    write("../script", "BUILD=" + quoted_word(COUNTERSIGN_BUILD_DIR) +
                           " CHECKOUT=" + quoted_word(COUNTERSIGN_SOURCE_DIR) + std::string{shell_prelude} + script);
    const std::string line = "cd " + quoted_word(path("")) + " && exec bash ../script </dev/null >../out 2>../err";
    const int status = std::system(line.c_str());
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(path("../out")),
            read_file(path("../err"))};
}

countersign::Run ShellTest::run_of(const std::string& script) const {
    std::filesystem::remove(path("run.json"));
    const ShellResult result = shell(script);
    EXPECT_EQ(result.status, 0) << script << '\n' << result.err;
    return load_run(path("run.json"));
}

Lack ShellTest::lack_unless(const std::string& script, const std::string& why) const {
    const ShellResult trial = shell(script);
    if (trial.status == 0) return std::nullopt;
    return why + '\n' + trial.err;
}

Lack ShellTest::lack_of_ordinary_user() const {
    if (Lack lack = lack_of_perf_events(User::ordinary)) return lack;
    return lack_unless(R"(unprivileged test -x "$BUILD/bin")", "an ordinary user cannot reach this build");
}

Lack ShellTest::lack_of_mock(const std::string& machine) const {
    // Any other failure is the mock's own, and the test goes on to show it.
    constexpr int cannot_run_here = 77;
    const ShellResult trial = shell("mock-intel --machine " + machine + " -- true");
    return trial.status == cannot_run_here ? trial.err : lack_of_perf_events();
}

}  // namespace countersign::testing
