#include "support/helper_process.hpp"

#include <gmock/gmock.h>

namespace countersign {
namespace {

using ::testing::ElementsAre;

Reply reply_of(const std::string& script) { return HelperProcess{"tool", {"/bin/sh", "-c", script}}.reply(); }

TEST(HelperProcess, PassesOnWordsAndObstacles) {
    EXPECT_THAT(reply_of("printf 'ok\\t1\\t'; printf 'two words\\n'").checked(), ElementsAre("1", "two words"));
    EXPECT_EQ(reply_of("printf 'no\\twhy\\tcure\\n'").obstacle.value().text(), "why; cure");
}

TEST(HelperProcess, ReportsACrashWithTheToolsLastWords) {
    EXPECT_EQ(reply_of("echo first >&2; echo last >&2; kill -TERM $$").obstacle.value().reason,
              "tool died of signal 15, saying \"last\"");
    EXPECT_EQ(reply_of("exit 1").obstacle.value().reason, "tool gave up");
}

TEST(HelperProcess, EndsAHelperThatHangs) {
    HelperProcess helper{"tool", {"/bin/sleep", "600"}};
    EXPECT_EQ(helper.channel().receive(std::chrono::milliseconds{10}), std::nullopt);
    EXPECT_THAT(helper.why_silent().reason, ::testing::HasSubstr("did not answer"));
}

TEST(HelperProcess, WaitsLongerThanOneStepForASlowAnswer) {
    EXPECT_THAT(reply_of("sleep 1.1; printf 'ok\\tlate\\n'").checked(), ElementsAre("late"));
}

TEST(HelperProcess, SaysWhichProgramIsMissing) {
    EXPECT_THAT(Trials("tool", "absent").ask({}).obstacle.value().reason, ::testing::HasSubstr("countersign/absent"));
}

}  // namespace
}  // namespace countersign
