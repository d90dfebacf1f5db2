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

TEST_F(Configuring, RefusesAValgrindThatHasNotBeenTested) {
    REQUIRE_SIMULATOR();
    for (const std::string version : {"3.17.0", "3.28.0.GIT"}) {
        shell("mkdir -p pkgconfig; sed 's/^Version:.*/Version: " + version +
              "/' $(pkg-config --variable=pcfiledir valgrind)/valgrind.pc >pkgconfig/valgrind.pc");
        EXPECT_THAT(notices(), AllOf(HasSubstr("Valgrind " + version + " has not been tested"),
                                     HasSubstr("the simulator backend is left out"), HasSubstr("3.18 to 3.27")));
        EXPECT_THAT(compiled(), Not(HasSubstr("simulator_plugin")));
    }
}

TEST_F(Configuring, NamesEachPrivateSymbolThatValgrindDoesNotOffer) {
    REQUIRE_SIMULATOR();
    // Wrapped, wrapped in assembly, called, read, jumped to, and replaced.
    const std::array symbols{"vgPlain_do_exec",        "vgPlain_disp_cp_evcheck_fail",
                             "vgPlain_safe_fd",        "vgPlain_client_auxv",
                             "vgPlain_disp_cp_xindir", "vgModuleLocal_linux_ticket_lock_ops"};
    std::string renamings;
    for (const char* symbol : symbols) renamings += std::string{" --redefine-sym "} + symbol + '=' + symbol + "_2";
    const ShellResult copied = shell(R"(set -e; mkdir lib pkgconfig
        read -r folder < <(pkg-config --libs-only-L valgrind)
        cp "${folder#-L}"/lib{coregrind,vex,gcc-sup}-amd64-linux.a lib
        sed "s|^Libs:.*|Libs: -L$PWD/lib|" $(pkg-config --variable=pcfiledir valgrind)/valgrind.pc >pkgconfig/valgrind.pc
        objcopy lib/libcoregrind-amd64-linux.a)" +
                                     renamings);
    ASSERT_EQ(copied.status, 0) << copied.err;

    const std::string said = notices();
    for (const char* symbol : symbols) EXPECT_THAT(said, HasSubstr(symbol));
    EXPECT_THAT(said, AllOf(HasSubstr("the simulator backend is left out"), Not(HasSubstr("LibVEX_Translate"))));
    EXPECT_THAT(compiled(), Not(HasSubstr("simulator_plugin")));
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
