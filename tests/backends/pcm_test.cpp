#include "mock_test.hpp"

namespace countersign::testing {
namespace {

class Pcm : public MockTest {
protected:
    [[nodiscard]] std::vector<std::string> backends() const override { return {"pcm"}; }

    /// Puts a shell script in the place of pcm-raw; gives the line that makes a test's script use it.
    [[nodiscard]] std::string with_stand_in(const std::string& script) const {
        write("bin/pcm-raw", "#!/bin/sh\n" + script + '\n');
        return "chmod +x bin/pcm-raw; PATH=$PWD/bin:$PATH\n";
    }

    /// The encoding that `crosscheck --native` takes for PCM's own L3MISS.
    [[nodiscard]] std::string own_encoding(const std::string& prelude) const {
        const countersign::Run run = run_of(
            prelude + "mock-intel -- countersign crosscheck --native -r 1 -b perf_event,pcm -o run.json -- true");
        for (const Reading& reading : run.readings)
            if (reading.backend == "pcm" && reading.value) return reading.encoding;
        return "none";
    }
};

TEST_F(Pcm, StaysUnderTheMockWhenItEmptiesItsEnvironment) {
    // The library that is listed first starts last, so the mock has started by then, as it has in `main`.
    const countersign::Run run = run_of(
        with_stand_in("LD_PRELOAD=$PWD/erase.so:$LD_PRELOAD exec /usr/sbin/pcm-raw \"$@\"") +
        "cc -shared -fPIC -o erase.so " + quoted_word(source_path("tests/backends/programs/erase_environment.c")) + R"(
        MOCK_INTEL_WEIGHTS=0x412e=9 mock-intel -- countersign stat -b pcm -e llc.misses -o run.json -- touch_pages 5000)");
    EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(9, 5000, startup_pages));
}

TEST_F(Pcm, KnowsItsOwnMissEventOnNewerModels) {
    // Emerald Rapids, Granite Rapids and Sierra Forest, which an older PCM would not count on.
    for (const auto& [model, code] : {std::pair{"207", "r20d1"}, {"173", "r20d1"}, {"175", "r412e"}})
        EXPECT_EQ(own_encoding(with_stand_in(std::string{"echo 'CPU model number         : "} + model +
                                             "' >&2; exec /usr/sbin/pcm-raw \"$@\"")),
                  code)
            << model;
}

TEST_F(Pcm, NamesItsModelThoughTheUserMadeItQuiet) {
    const std::string obeys_quiet = R"(test "$PCM_QUIET" != 1 || exec 2>/dev/null; exec /usr/sbin/pcm-raw "$@")";
    EXPECT_EQ(own_encoding(with_stand_in(obeys_quiet) + "export PCM_QUIET=1\n"), "r20d1");
}

TEST_F(Pcm, SaysThatItCannotFollowAProcessFromAlderLakeOn) {
    const ShellResult result = shell("mock-intel --model 0x97 -- countersign stat -b pcm -e cycles -- true");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("cannot follow a process; use -b perf_event"));
}

TEST_F(Pcm, ExplainsAReleaseThatIsTooOldOrAbortsAndQuotesAnErrorButNotAWarning) {
    const auto refusal = [&](const std::string& said) {
        return shell(with_stand_in("echo " + quoted_word(said) + " >&2; exit 1") +
                     "mock-intel -- countersign stat -b pcm -e cycles -- true")
            .err;
    };
    EXPECT_THAT(refusal("WARNING: unknown command-line option: \"-pid\"."), HasSubstr("use PCM 202302 or later"));
    EXPECT_THAT(refusal("Can't open MCFG table.\nterminate called without an active exception"),
                HasSubstr("run as root, or use PCM 202604"));
    EXPECT_THAT(refusal("PCM Error: a warning\nPCM ERROR. Exception oops"),
                HasSubstr("says \"PCM ERROR. Exception oops\""));
}

TEST_F(Pcm, RefusesAnEventThatAHypervisorFilters) {
    const std::string stat = "MOCK_INTEL_WEIGHTS=0x20d1=0 mock-intel -- countersign stat -b pcm -e ";
    const ShellResult filtered = shell(stat + "llc.load_misses -- echo ran");
    EXPECT_EQ(filtered.status, 125) << filtered.err;
    EXPECT_EQ(filtered.out, "");
    EXPECT_THAT(reading_value(run_of(stat + "llc.misses -o run.json -- touch_pages 5000"), "llc.misses"),
                mock_count(70, 5000, startup_pages));
}

TEST_F(Pcm, DoesNotCallAnEventFilteredIfItWasNotRunningThroughout) {
    const countersign::Run run = run_of(
        "MOCK_INTEL_FAULT=multiplex MOCK_INTEL_WEIGHTS=0x20d1=0 mock-intel -- "
        "countersign stat -b pcm -e llc.load_misses -o run.json -- true");
    EXPECT_THAT(run.reading("llc.load_misses")->reason, HasSubstr("multiplexed"));
}

}  // namespace
}  // namespace countersign::testing
