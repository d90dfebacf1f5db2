#include "mock_test.hpp"

namespace countersign::testing {
namespace {

class WholeCommand : public BackendTest {};

TEST_P(WholeCommand, CountsTheCpuFilesEncodingsOnKabyLakeAndSandyBridge) {
    const bool counts_cpus = std::string{GetParam()} == "likwid" && !likwid_uses_perf_event();
    for (const auto& [model, load_weight, load_code] : {std::tuple{"0x9e", 50, "r20d1"}, {"0x2a", 40, "r2d4"}}) {
        const countersign::Run run =
            run_of(with_backend(std::string{"unprivileged mock-intel --model "} + model +
                                " -- countersign stat -b $B -e llc.misses,llc.load_misses,instructions,cycles -o "
                                "run.json -- touch_pages 5000"));
        EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(70, 5000, startup_pages));
        EXPECT_THAT(reading_value(run, "llc.load_misses"), mock_count(load_weight, 5000, startup_pages));
        EXPECT_THAT(reading_value(run, "instructions"), mock_count(10000, 5000, startup_pages));
        EXPECT_THAT(reading_value(run, "cycles"), mock_count(20000, 5000, startup_pages));
        const Reading& reading = *run.reading("llc.load_misses");
        EXPECT_EQ(reading.quality, Quality::counted);
        EXPECT_EQ(reading.encoding, load_code);
        EXPECT_EQ(reading.privilege, Privilege::user);
        EXPECT_EQ(reading.scope, counts_cpus ? Scope::cpu : Scope::task);
    }
}

TEST_P(WholeCommand, FollowsChildrenToOtherCpus) {
    const countersign::Run run = run_of(with_backend(R"(
        export CPUS=$(taskset -cp $$ | sed 's/.*: //')
        mock-intel -- countersign stat -b $B -e llc.misses -o run.json -- \
            sh -c 'taskset -c ${CPUS%%[,-]*} touch_pages 4000 & taskset -c ${CPUS##*[,-]} touch_pages 4000; wait')"));
    EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(70, 8000, 5 * startup_pages));
}

TEST_P(WholeCommand, LeavesStreamsDescriptorsAndStatusAlone) {
    if (is_thread_sanitized) GTEST_SKIP() << "ThreadSanitizer's own thread changes which signals are ignored";
    const ShellResult result = shell(with_backend(R"(
        program='cat; echo err >&2; ls /proc/$$/fd; grep -e SigBlk -e SigIgn /proc/self/status; exit 7'
        echo in | mock-intel -- sh -c "$program" >expected 2>/dev/null 5</dev/null
        echo in | mock-intel -- countersign stat -b $B -e llc.misses -o run.json -- sh -c "$program" >actual 5</dev/null
        echo $?; diff expected actual)"));
    EXPECT_EQ(result.out, "7\n");
    EXPECT_EQ(result.err, "err\n");
}

TEST_P(WholeCommand, ReportsACrashAndLeavesNothingBehind) {
    const ShellResult result = shell(with_backend(R"(ulimit -c 0
        unprivileged mock-intel -- countersign stat -b $B -e llc.misses -o run.json -- sh -c 'touch_pages 2000; kill -SEGV $$'
        echo $?; ls tmp)") + list_leftovers);
    EXPECT_EQ(result.out, "139\n");
    EXPECT_THAT(reading_value(load_run(path("run.json")), "llc.misses"), mock_count(70, 2000, 2 * startup_pages));
}

TEST_P(WholeCommand, StillReportsAfterCtrlC) {
    const ShellResult result = shell(with_backend(R"(set -m; mkfifo ready
        mock-intel -- countersign stat -b $B -e llc.misses -o run.json -- sh -c 'touch_pages 2000; echo >ready; exec sleep 60' &
        read -r <ready; kill -INT -- -$!; set +m; wait $!; echo $?; ls tmp)") +
                                     list_leftovers);
    EXPECT_EQ(result.out, "130\n");
    EXPECT_THAT(reading_value(load_run(path("run.json")), "llc.misses"), mock_count(70, 2000, 3 * startup_pages));
}

TEST_P(WholeCommand, TakesItsHelpersAlongWhenKilled) {
    const ShellResult result = shell(with_backend(R"(mkfifo ready
        mock-intel -- countersign stat -b $B -e llc.misses -- sh -c 'echo >ready; exec sleep 60' &
        read -r <ready; kill -KILL $!; wait $!; echo $?)") +
                                     list_leftovers);
    EXPECT_EQ(result.out, "137\n");
}

TEST_P(WholeCommand, RefusesDeadOrForbiddenCountersBeforeTheProgramStarts) {
    for (const auto& [fault, reason] : {std::pair{"dead", "0 for work that must count"}, {"denied", "; "}}) {
        const ShellResult result =
            shell(with_backend(std::string{"MOCK_INTEL_FAULT="} + fault +
                               " mock-intel -- countersign stat -b $B -e llc.misses -- echo ran"));
        EXPECT_EQ(result.status, 125) << fault;
        EXPECT_EQ(result.out, "");
        EXPECT_THAT(result.err, HasSubstr(reason));
    }
}

INSTANTIATE_TEST_SUITE_P(Each, WholeCommand, ::testing::Values("perf_event", "papi", "likwid", "pcm"), backend_name);

using Tools = MockTest;

TEST_F(Tools, PapiScalesWhatWasMultiplexedAndSaysSo) {
    const countersign::Run run = run_of(
        "MOCK_INTEL_FAULT=multiplex mock-intel -- countersign stat -b papi -e llc.misses -o run.json -- touch_pages "
        "5000");
    EXPECT_THAT(reading_value(run, "llc.misses"), mock_count(70, 5000, startup_pages));
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::scaled);
    EXPECT_NEAR(run.reading("llc.misses")->running_share.value_or(0), 0.5, 0.001);
}

TEST_F(Tools, PapiCountsTheDefaultSetThoughItsGroupsRepeatCounters) {
    const countersign::Run run = run_of("mock-intel -- countersign stat -b papi -o run.json -- touch_pages 5000");
    EXPECT_THAT(reading_value(run, "llc.load_misses"), mock_count(50, 5000, startup_pages));
    for (const Reading& reading : run.readings) EXPECT_TRUE(reading.value) << reading.event << ": " << reading.reason;
}

TEST_F(Tools, PcmIsToldToLeaveTheMachineAsItIs) {
    write("spy/pcm-raw", "#!/bin/sh\nenv >seen\nexec /usr/sbin/pcm-raw \"$@\"\n");
    shell("chmod +x spy/pcm-raw; PATH=$PWD/spy:$PATH mock-intel -- countersign stat -b pcm -e cycles -- true");
    for (const char* setting : {"PCM_NO_MSR=1", "PCM_KEEP_NMI_WATCHDOG=1", "PCM_NO_RDT=1"})
        EXPECT_THAT(read_file(path("seen")), HasSubstr(setting));
}

TEST_F(Tools, DoctorPassesEachToolAndFailsItWhenItsCountersAreDead) {
    const std::string doctor =
        "mock-intel -- countersign doctor -b papi,likwid,pcm --format csv | cut -d, -f1,2 | tail -3";
    EXPECT_EQ(shell(doctor).out, "papi,works\nlikwid,works\npcm,works\n");
    EXPECT_EQ(shell("MOCK_INTEL_FAULT=dead " + doctor).out, "papi,unavailable\nlikwid,unavailable\npcm,unavailable\n");
}

TEST_F(Tools, PcmWithholdsWhatWasMultiplexed) {
    const countersign::Run run = run_of(
        "MOCK_INTEL_FAULT=multiplex mock-intel -- countersign stat -b pcm -e llc.misses -o run.json -- touch_pages "
        "5000");
    EXPECT_EQ(run.reading("llc.misses")->quality, Quality::unavailable);
    EXPECT_THAT(run.reading("llc.misses")->reason, HasSubstr("ran for 50%"));
}

TEST_F(Tools, PapiTakesPresetsAndNativeAndSoftwareNames) {
    const countersign::Run run = run_of(
        "mock-intel -- countersign stat -b papi -e PAPI_L3_TCM,PAPI_L3_LDM,LLC_REFERENCES,page_faults -o run.json "
        "-- touch_pages 5000");
    for (const auto& [event, weight] :
         {std::pair{"PAPI_L3_TCM", 70}, {"PAPI_L3_LDM", 50}, {"LLC_REFERENCES", 110}, {"page_faults", 1}})
        EXPECT_THAT(reading_value(run, event), mock_count(weight, 5000, startup_pages)) << event;
}

TEST_F(Tools, LikwidTakesItsGroupsAndNames) {
    const countersign::Run run = run_of(
        "mock-intel -- countersign stat -b likwid -e L3CACHE,LONGEST_LAT_CACHE_MISS -o run.json -- touch_pages 5000");
    for (const auto& [event, weight] : {std::pair{"MEM_LOAD_RETIRED_L3_MISS", 50},
                                        {"MEM_LOAD_RETIRED_L3_HIT", 130},
                                        {"INSTR_RETIRED_ANY", 10000},
                                        {"LONGEST_LAT_CACHE_MISS", 70}})
        EXPECT_THAT(reading_value(run, event), mock_count(weight, 5000, startup_pages)) << event;
}

TEST_F(Tools, AnUnknownNameIsRefusedRatherThanCrashingTheTool) {
    for (const std::string backend : {"papi", "likwid", "pcm"}) {
        const ShellResult result =
            shell("mock-intel -- countersign stat -b " + backend + " -e NO_SUCH_EVENT -- echo ran");
        EXPECT_EQ(result.status, 125) << backend;
        EXPECT_EQ(result.out, "");
        EXPECT_THAT(result.err, HasSubstr("NO_SUCH_EVENT"));
    }
}

TEST_F(Tools, CounterMaskAndOffcoreRegisterReachTheHardware) {
    const ShellResult result = shell(R"(export MOCK_INTEL_LOG=log
        mock-intel -- countersign stat -b likwid -e r60006a3 -o run.json -- true &&
            grep -qE 'value=0x64106a3|config=0x60006a3' log && echo likwid
        mock-intel -- countersign stat -b pcm -e llc.store_misses -o run.json -- true &&
            grep -qE 'config=0x80*4001b7 config1=0x3[0-9a-f]+2 ' log && echo pcm
        mock-intel -- countersign stat -b papi -e llc.store_misses -- true; echo $?)");
    EXPECT_EQ(result.out, "likwid\npcm\n125\n") << result.err;
}

TEST_F(Tools, KernelWorkIsCountedWhereTheToolCanAndRefusedWhereItCannot) {
    const std::string options = " --kernel -e llc.misses -o run.json -- touch_pages 50000";
    if (::geteuid() == 0 || !likwid_uses_perf_event()) {
        EXPECT_THAT(reading_value(run_of("mock-intel -- countersign stat -b likwid" + options), "llc.misses"),
                    mock_count(71, 50000, startup_pages));
    }
    EXPECT_THAT(shell("mock-intel -- countersign stat -b pcm" + options).err, HasSubstr("only user space"));
    if (::geteuid() != 0) GTEST_SKIP() << "PAPI counts the kernel only for root";
    EXPECT_THAT(reading_value(run_of("mock-intel -- countersign stat -b papi" + options), "llc.misses"),
                mock_count(71, 50000, startup_pages));
}

TEST_F(Tools, LikwidRefusesCountersThatAnotherRunHolds) {
    if (likwid_uses_perf_event()) GTEST_SKIP() << "this LIKWID leaves the registers to the kernel";
    if (is_thread_sanitized) GTEST_SKIP() << "ThreadSanitizer makes `_exit` flush the output of LIKWID's forks";
    const ShellResult result = shell(R"(mkfifo ready done; export MOCK_INTEL_MSR_FOLDER=$PWD
        likwid() { mock-intel -- countersign stat -b likwid -e cycles -o run.json -- "$@"; }
        likwid sh -c 'echo >ready; read -r line <done' &
        read -r <ready; likwid echo second; echo $?; echo >done; wait; likwid tool_regions chatty)");
    EXPECT_EQ(result.out, "125\nbuffered\nhandler\n");
    EXPECT_THAT(result.err, HasSubstr("another run has LIKWID's counters"));
    EXPECT_GT(reading_value(load_run(path("run.json")), "cycles", "work"), 0);
}

TEST_F(Tools, LikwidTakesOverStoppedCountersButNotRunningOnes) {
    if (likwid_uses_perf_event()) GTEST_SKIP() << "this LIKWID leaves the registers to the kernel";
    const std::string command = " mock-intel -- countersign stat -b likwid -e llc.misses -- true";
    EXPECT_EQ(shell("MOCK_INTEL_SELECT=0x1300c0" + command).status, 0);
    const ShellResult running = shell("MOCK_INTEL_SELECT=0x5300c0" + command);
    EXPECT_EQ(running.status, 125);
    EXPECT_THAT(running.err, HasSubstr("LIKWID_FORCE=1"));
}

TEST_F(Tools, OnlyPerfEventCountsAnEventThatNeedsPebs) {
    const std::string options = " -e MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32 -- true";
    EXPECT_EQ(shell("MOCK_INTEL_LOG=$PWD/log mock-intel -- countersign stat -b perf_event" + options).status, 0);
    EXPECT_THAT(shell("grep config=0x1cd log").out, HasSubstr("precise_ip=1"));
    for (const char* backend : {"papi", "likwid", "pcm"})
        EXPECT_EQ(shell(std::string{"mock-intel -- countersign stat -b "} + backend + options).status, 125) << backend;
}

TEST_F(Tools, AnInterruptBeforeTheProgramStartsLeavesTheEarlierResult) {
    write("run.json", "earlier");
    // The stand-in for PCM interrupts countersign during the trial, and then does the real one's job.
    write("bin/pcm-raw", "#!/bin/sh\nkill -TERM $(cat pid)\nexec /usr/sbin/pcm-raw \"$@\"\n");
    const ShellResult result = shell(R"(chmod +x bin/pcm-raw; PATH=$PWD/bin:$PATH
        mock-intel -- sh -c 'echo $$ >pid; exec countersign stat -b pcm -e llc.misses -o run.json -- sleep 60')");
    EXPECT_EQ(result.status, 143) << result.err;
    EXPECT_EQ(read_file(path("run.json")), "earlier");
}

TEST_F(Tools, LikwidPinsTheProgramIfItCountsCpusAndWorksInALongTemporaryFolder) {
    const ShellResult result = shell(R"sh(export TMPDIR="$PWD/$(printf 'long %.0s' {1..40})"; mkdir "$TMPDIR"
        mock-intel -- countersign stat -b likwid -e llc.misses -o run.json -- nproc)sh");
    EXPECT_EQ(result.out, likwid_uses_perf_event() ? shell("nproc").out : "1\n") << result.err;
    EXPECT_GT(reading_value(load_run(path("run.json")), "llc.misses"), 0);
}

}  // namespace
}  // namespace countersign::testing
