#include "simulated.hpp"

#include <csignal>

namespace countersign::testing {
namespace {

using Signals = Simulator;

TEST_F(Signals, AWriteBarrierRepeatsNothing) { expect_as_alone("sim_faults barrier 100", "100 stores, 100 faults\n"); }

TEST_F(Signals, AnInstructionThatFaultsHasChangedNoRegister) {
    expect_as_alone("sim_faults restart", "push 8\ncall 8\nrep 5\nadc 16\nxadd 16 20\nx87 2\n6 faults\n");
}

TEST_F(Signals, AHandlerDoesNotKeepTheStackFromGrowing) { expect_as_alone("sim_faults bits 1000", "-1\n"); }

TEST_F(Signals, AccessesBeforeAFaultAreCounted) {
    EXPECT_NEAR(per_thousand_rounds(simulate("-e llc.load_misses") + "sim_faults miss").at("llc.load_misses"), 8000, 2);
}

TEST_F(Signals, AHandlerFindsADivisionAndItsRegisters) { expect_as_alone("sim_faults divide", "42\n"); }

TEST_F(Signals, JavaCatchesDivisionsInCompiledCode) {
    REQUIRE_PROGRAM("javac");
    write("Divide.java", R"(class Divide {
        public static void main(String[] unused) {
            int caught = 0;
            for (int i = 0; i < 200000; ++i)
                try { caught += 0 / (i % 20000); } catch (ArithmeticException error) { ++caught; }
            System.out.println(caught);
        }
    })");
    shell("javac Divide.java");
    expect_as_alone("java Divide", "10\n");
}

TEST_F(Signals, AnUnmaskedExceptionTrapsAtItsInstruction) {
    expect_as_alone("sim_faults trap", "inf after 2 steps and 1 fault\n");
}

TEST_F(Signals, AHandlerSeesAndChangesItsWholeContext) {
    expect_as_alone("sim_faults edit", "vector 42 carry 1 blocked 1 fresh 1 kept 1\n");
}

TEST_F(Signals, ALoadWhoseValueIsUnusedStillFaults) {
    EXPECT_EQ(shell(simulate() + "sim_faults probe").status, 128 + SIGSEGV);
}

TEST_F(Signals, CtrlZStopsAProgramWhichThenGoesOnWithItsCall) {
    expect_as_alone("sim_kernel stop 0", "stopped 1, read 1\n", "env --default-signal ");
    expect_as_alone("sim_kernel stop 1", "stopped 1, read 1\n", "env --default-signal ");
}

TEST_F(Signals, ACallWithAMaskCanStartAgain) { expect_as_alone("sim_kernel poll 20000", "0 failures\n"); }

TEST_F(Signals, OneThatHasComeMeetsTheHandlerOfItsTime) { expect_as_alone("sim_kernel time-out 1000", "alive\n"); }

TEST_F(Signals, ThoseThatStopCanBeIgnoredFromTheStartOrLater) {
    expect_as_alone("sh -c 'kill -TSTP $$; echo alive'", "alive\n", "trap '' TSTP; timeout -s KILL 30 ");
    expect_as_alone("sh -c 'trap \"\" TSTP; kill -TSTP $$; trap - TSTP; echo alive'", "alive\n", "timeout -s KILL 30 ");
}

TEST_F(Signals, ThoseThatAreBlockedStayPendingAcrossAnExec) {
    expect_as_alone(R"(perl -MPOSIX -e 'sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR1));
        kill USR1 => $$; exec "grep", "ShdPnd", "/proc/self/status"')",
                    "ShdPnd:\t0000000000000200\n");
}

}  // namespace
}  // namespace countersign::testing
