// scripts/run and scripts/test, on a machine whose package manager and build tools are stand-ins.

#include "support/shell.hpp"

#include <gmock/gmock.h>

namespace countersign::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Like apt, it installs nothing if one name is unknown. `OFFLINE` and `UNKNOWN` say what goes wrong.
constexpr std::string_view apt_get = R"sh(#!/bin/bash
echo "$*" >>apt.log
[[ " $* " != *" update "* ]] || exit "${UPDATE_STATUS:-0}"
names=()
for word; do [[ $word == -* || $word == *=* || $word == install ]] || names+=("$word"); done
for name in "${names[@]}"; do
    [[ -z $OFFLINE && " $UNKNOWN " != *" $name "* ]] || { echo "E: Unable to locate package $name" >&2; exit 100; }
done
[[ -z $UBUNTU ]] || names=("${names[@]/#chromium/chromium-browser}")
if [[ " $* " == *" --simulate "* ]]; then printf 'Inst %s (1.0)\n' "${names[@]}"; else printf '%s\n' "${names[@]}" >>installed; fi
)sh";

constexpr std::string_view dpkg_query = R"sh(#!/bin/bash
for name in "${@:4}"; do if grep -qsxF "$name" installed; then printf ' %s=installed ' "$name"; fi; done
)sh";

constexpr std::string_view cmake = R"sh(#!/bin/sh
mkdir -p project/build/bin
test -e project/build/CMakeCache.txt || touch -d 2020-01-01 project/build/CMakeCache.txt
printf '#!/bin/sh\necho ran\n' >project/build/bin/countersign
chmod +x project/build/bin/countersign
printf %s "$BUILD_SAYS"
)sh";

class Packages : public ShellTest {
protected:
    Packages() {
        write("bin/apt-get", apt_get);
        write("bin/dpkg-query", dpkg_query);
        write("bin/cmake", cmake);
        write("bin/ctest", "#!/bin/sh\necho tested\n");
        write("bin/sudo", "#!/bin/sh\ntest -z \"$NO_SUDO\" && exec \"$@\"\n");
        shell("chmod +x bin/*; mkdir project; cp -r " + quoted_word(source_path("scripts")) +
              " project; touch apt.log installed; chmod -R a+rwX .");
    }

    ShellResult on_machine(const std::string& script) const {  // NOLINT(modernize-use-nodiscard): as for `shell`
        return shell("PATH=$PWD/bin:$PATH; : >apt.log; umask 0\n" + script);
    }

    [[nodiscard]] std::string apt_calls() const { return read_file(path("apt.log")); }
    [[nodiscard]] std::string installed() const { return '\n' + read_file(path("installed")); }
};

TEST_F(Packages, AreInstalledOnceAndThenNothingIsSaid) {
    EXPECT_EQ(on_machine("project/scripts/run").out, "ran\n");
    EXPECT_THAT(installed(), AllOf(HasSubstr("\ng++\n"), HasSubstr("\nvalgrind\n")));
    EXPECT_EQ(on_machine("project/scripts/run").err, "");
    EXPECT_EQ(apt_calls(), "");
}

TEST_F(Packages, AnUnknownOptionalOneCostsOnlyItsBackend) {
    const ShellResult result = on_machine("UNKNOWN=libpapi-dev project/scripts/run");
    EXPECT_EQ(result.out, "ran\n");
    EXPECT_THAT(result.err, HasSubstr("libpapi-dev could not be installed; going on without the papi backend"));
    EXPECT_THAT(installed(), AllOf(HasSubstr("\ng++\n"), HasSubstr("\nvalgrind\n"), HasSubstr("\nlibpfm4-dev\n")));
}

TEST_F(Packages, AnOptionalOneThatFailedIsTriedAgainOnlyOnRequest) {
    const std::string run = "UNKNOWN=libpapi-dev project/scripts/run";
    EXPECT_THAT(on_machine(run).err, HasSubstr("delete " + path("project/build/unavailable-packages")));
    EXPECT_EQ(on_machine(run).out, "ran\n");
    EXPECT_EQ(apt_calls(), "");
    on_machine("rm project/build/unavailable-packages; project/scripts/run");
    EXPECT_THAT(installed(), HasSubstr("\nlibpapi-dev\n"));
}

TEST_F(Packages, OneInstalledByHandLaterMakesTheBuildConfigureAgainOnce) {
    const ShellResult result = on_machine(R"(export UNKNOWN='libpapi-dev valgrind'; cache=project/build/CMakeCache.txt
        try() { touch -d 2020-01-01 $cache; project/scripts/run >/dev/null; find $cache -mtime -1 | wc -l; }
        project/scripts/run; try; echo valgrind >>installed; try; try)");
    EXPECT_EQ(result.out, "ran\n0\n1\n0\n");
}

TEST_F(Packages, AMissingRequiredOneStopsTheRunWithAnotherRemedy) {
    const ShellResult result = on_machine("UNKNOWN=libfmt-dev project/scripts/run");
    EXPECT_EQ(result.status, 125);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err,
                AllOf(HasSubstr("E: Unable to locate package libfmt-dev"), HasSubstr("Cannot do without libfmt-dev,"),
                      HasSubstr("docs/install.md"), Not(HasSubstr("apt-get install"))));
}

TEST_F(Packages, NoneIsGivenUpWhileTheNetworkIsDown) {
    EXPECT_EQ(on_machine("OFFLINE=1 project/scripts/run").status, 125);
    EXPECT_EQ(on_machine("project/scripts/run").out, "ran\n");
    EXPECT_THAT(installed(), HasSubstr("\nvalgrind\n"));
}

TEST_F(Packages, AreInstalledThoughOneSourceFailsTheUpdate) {
    EXPECT_EQ(on_machine("UPDATE_STATUS=100 project/scripts/run").out, "ran\n");
    EXPECT_THAT(installed(), HasSubstr("\nvalgrind\n"));
}

TEST_F(Packages, WithoutSudoOnlyTheRequiredOnesStopTheRun) {
    const std::string run = "NO_SUDO=1 unprivileged project/scripts/run";
    const ShellResult bare = on_machine(run);
    EXPECT_EQ(bare.status, 125);
    EXPECT_THAT(bare.err, HasSubstr("needs root or sudo"));

    const ShellResult result = on_machine("project/scripts/run >/dev/null; sed -i /valgrind/d installed\n" + run);
    EXPECT_EQ(result.out, "ran\n");
    EXPECT_THAT(result.err, HasSubstr("going on without the simulator"));
}

TEST_F(Packages, TheTestsRunOnUbuntuWithoutClangOrTheSnapStub) {
    const std::string test = "UBUNTU=1 UNKNOWN=clang-19 project/scripts/test";
    const ShellResult result = on_machine(test);
    EXPECT_EQ(result.out, "tested\n");
    EXPECT_THAT(result.err,
                AllOf(HasSubstr("clang-19 could not be installed"), HasSubstr("chromium could not be installed")));
    EXPECT_THAT(installed(), AllOf(HasSubstr("\nlibgtest-dev\n"), Not(HasSubstr("chromium"))));
    on_machine(test);
    EXPECT_EQ(apt_calls(), "");
}

TEST_F(Packages, ARebuildThatLosesABackendSaysOnlyThat) {
    on_machine("project/scripts/run");
    const ShellResult result =
        on_machine(R"(BUILD_SAYS=$'[1/2] Building\nso the papi backend is left out\n' project/scripts/run)");
    EXPECT_EQ(result.err, "so the papi backend is left out\n");
}

}  // namespace
}  // namespace countersign::testing
