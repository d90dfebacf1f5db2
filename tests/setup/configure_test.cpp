// Configuring the project on a machine that lacks a backend's library.

#include "support/shell.hpp"

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Configuring : public ShellTest {
protected:
    /// What it prints at the level that `scripts/run` uses. `./pkgconfig` hides the machine's own files.
    [[nodiscard]] std::string notices(const std::string& options = "") const {
        const ShellResult result =
            shell("PKG_CONFIG_PATH=$PWD/pkgconfig:$PKG_CONFIG_PATH " + quoted_word(CMAKE_PROGRAM) +
                  " --log-level=NOTICE -B build -S " + quoted_word(source_path("")) + ' ' + options);
        EXPECT_EQ(result.status, 0) << result.err;
        return result.err;
    }

    /// The sources that the configured build would compile.
    [[nodiscard]] std::string compiled() const { return read_file(path("build/compile_commands.json")); }
};

#ifdef __x86_64__
TEST_F(Configuring, SaysWhatToInstallWhenValgrindHasNoStaticLibraries) {
    write("pkgconfig/valgrind.pc",
          "platform=amd64-linux\nName: Valgrind\nDescription: headers only\nVersion: 3.22.0\nLibs: -L" + path("lib"));
    EXPECT_THAT(notices(), AllOf(HasSubstr("libcoregrind-amd64-linux.a was not found"),
                                 HasSubstr("the simulator backend is left out"), HasSubstr("valgrind-tools-devel")));
    EXPECT_THAT(compiled(), AllOf(HasSubstr("perf_event_plugin"), Not(HasSubstr("simulator_plugin"))));

    REQUIRE_SIMULATOR();
    shell("rm pkgconfig/valgrind.pc");
    EXPECT_THAT(notices(), Not(HasSubstr("simulator")));
    EXPECT_THAT(compiled(), HasSubstr("simulator_plugin"));
}
#endif

TEST_F(Configuring, NamesThePackagesOfEachBackendThatItLeavesOut) {
    // pkg-config passes over a file that it cannot satisfy, and headers are sought under an empty root.
    write("pkgconfig/valgrind.pc", "Name: Valgrind\nDescription: absent\nVersion: 0\nRequires: no-such-package\n");
    const std::string said = notices("-DCMAKE_FIND_ROOT_PATH=$PWD/tmp -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY");
    EXPECT_THAT(said, AllOf(HasSubstr("the simulator backend is left out"), HasSubstr("install valgrind")));
    EXPECT_THAT(said, AllOf(HasSubstr("the papi backend is left out"), HasSubstr("libpapi-dev")));
    EXPECT_THAT(said, HasSubstr("the likwid backend is left out"));
    EXPECT_THAT(compiled(), AllOf(HasSubstr("perf_event_plugin"), Not(HasSubstr("papi_plugin"))));
}

}  // namespace
}  // namespace countersign::testing
