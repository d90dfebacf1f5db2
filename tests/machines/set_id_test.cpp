#include "fixture.hpp"

namespace countersign::testing {
namespace {

/// These run on the real kernel, which takes the counters off such programs.
class SetId : public ShellTest {
protected:
    void SetUp() override { REQUIRE_ORDINARY_USER(); }
    [[nodiscard]] Reading faults_of(const std::string& mode, const std::string& command) const {
        return *run_of("rm -f dd; install -m " + mode + " $(command -v dd) dd\n" +
                       "unprivileged countersign stat -b perf_event -e page_faults -o run.json -- " + command)
                    .reading("page_faults");
    }
    const std::string work = "./dd if=/dev/zero of=/dev/null bs=64M count=4";
};

TEST_F(SetId, AnUnreadableProgramIsNotCountedAsZero) {
    EXPECT_THAT(faults_of("111", "./dd --version").reason, HasSubstr("this is one"));
    EXPECT_EQ(faults_of("755", "./dd --version").quality, Quality::counted);
}

TEST_F(SetId, ASetUserIdProgramIsNotCountedAsZero) {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can make a program of another user's";
    if (shell("install -m 4755 $(command -v id) id; unprivileged ./id -u").out != "0\n")
        GTEST_SKIP() << "set-user-ID has no effect here";
    EXPECT_THAT(faults_of("4755", "./dd --version").reason, HasSubstr("set-user-ID"));
}

TEST_F(SetId, ATimelineStreamsNoZeros) {
    const ShellResult result = shell(R"(install -m 111 $(command -v sleep) sleep
        unprivileged countersign stat -b perf_event -e page_faults -I 10 -o rows.csv -- ./sleep 0.1; cat rows.csv)");
    EXPECT_GE(std::ranges::count(result.out, '\n'), 3);
    EXPECT_THAT(result.out, Not(HasSubstr(",counted")));
}

TEST_F(SetId, TheWrappersShareIsNotPassedOffAsTheWhole) {
    for (const std::string& command : {"env " + work, "sh -c '" + work + "; true'"}) {
        EXPECT_THAT(faults_of("111", command).reason, HasSubstr("seems to have run one")) << command;
        // Its faults are the kernel's, and its memory takes long to free, which looks the same in part.
        EXPECT_EQ(faults_of("755", command).quality, Quality::counted) << command;
    }
}

TEST_F(SetId, AProgramThatNothingNamesShowsByItsUserTime) {
    const countersign::Run run = run_of(R"(install -m 111 $(command -v awk) hidden
        unprivileged countersign stat -b perf_event -e page_faults -o run.json -- \
            sh -c './hid* "BEGIN { while (n < 2e7) ++n }"; true')");
    EXPECT_THAT(run.reading("page_faults")->reason, HasSubstr("seems to have run one"));
}

TEST_F(SetId, ALargeProcessThatForksOftenIsNotTakenForOne) {
    const countersign::Run run = run_of("countersign stat -b perf_event -e page_faults -o run.json -- steps forks 200");
    EXPECT_EQ(run.reading("page_faults")->quality, Quality::counted);
}

}  // namespace
}  // namespace countersign::testing
