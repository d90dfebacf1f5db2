#include "model/paths/call_stacks.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace countersign::sim {
namespace {

/// Runs random calls, returns, unwindings and switches on coroutines whose true stacks it knows.
class RandomCalls {
public:
    explicit RandomCalls(unsigned seed) : random_{seed} { stacks_.set_thread(1); }

    void step() {
        std::vector<Call>& calls = coroutines_[running_];
        const auto choice = random_() % 100;
        if (choice < 55 || calls.empty()) return call();
        if (choice < 94) return leave(calls.size() - 1, true);
        if (choice < 97) return leave(random_() % calls.size(), false);
        // Every switch is made by a call, which ends when its coroutine is resumed.
        call();
        running_ = random_() % coroutines_.size();
        if (coroutines_[running_].empty()) return stacks_.jump(base());
        leave(coroutines_[running_].size() - 1, random_() % 2 == 0);
    }

    void expect_true_stack() {
        std::vector<U32> real;
        for (const Call& call : coroutines_[running_]) real.push_back(call.site);
        std::vector<U32> seen;
        for (const CallStacks::Frame& frame : stacks_.frames(false)) seen.push_back(frame.site);
        ASSERT_EQ(seen, real);

        const Path path = stacks_.path(tree_, true);
        std::set<U32> on_path;
        for (Path shorter = path; shorter != empty_path; shorter = tree_[shorter].caller)
            on_path.insert(tree_[shorter].site);
        ASSERT_EQ(on_path, std::set(real.begin(), real.end()));
        ASSERT_TRUE(real.empty() || tree_[path].site == real.back());
    }

private:
    struct Call {
        U64 slot;
        U32 site;
    };

    [[nodiscard]] U64 base() const { return (running_ + 1) << 26; }

    void take(Branch branch, U64 slot, U64 site) {
        // Among other entries, at any place in a vector of them.
        std::vector<Entry> entries(1 + random_() % 100, entry::tag(Kind::load) | entry::branch.holding(Branch::any));
        std::vector<U64> sites(entries.size());
        const std::size_t position = random_() % entries.size();
        entries[position] = entry::branch.holding(branch) | entry::instructions.mask() | slot;
        sites[position] = site;
        const Trace trace{entries.data(), sites.data(), static_cast<U32>(entries.size())};
        std::vector<U32> positions(entries.size() + 1);
        list_calls_and_returns(trace, positions.data());
        stacks_.follow(trace, positions.data(), trace.size);
    }

    void call() {
        std::vector<Call>& calls = coroutines_[running_];
        calls.push_back({(calls.empty() ? base() : calls.back().slot) - 8 * (1 + random_() % 1000),
                         static_cast<U32>(2 + random_() % 5)});
        take(Branch::call, calls.back().slot, calls.back().site);
    }

    void leave(std::size_t depth, bool by_return) {
        std::vector<Call>& calls = coroutines_[running_];
        by_return ? take(Branch::ret, calls[depth].slot, 0) : stacks_.jump(calls[depth].slot + 8);
        calls.resize(depth);
    }

    std::mt19937 random_;
    std::array<std::vector<Call>, 4> coroutines_;
    std::size_t running_ = 0;
    CallStacks stacks_;
    CallTree tree_;
};

TEST(CallStacks, FollowRandomCallsUnwindingsAndSwitches) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        RandomCalls program{seed};
        for (int step = 0; step < 2000; ++step) {
            program.step();
            ASSERT_NO_FATAL_FAILURE(program.expect_true_stack()) << "seed " << seed << ", step " << step;
        }
    }
}

TEST(CallTree, CutsAPathThatIsTooDeepToFold) {
    CallTree tree;
    Path path = empty_path;
    for (U32 site = 2; site < 3 * CallTree::deepest; ++site) path = tree.extended(path, site, true);
    EXPECT_EQ(tree[path].depth, CallTree::deepest + 1);
    EXPECT_EQ(tree[path].site, omitted_calls_site);
}

}  // namespace
}  // namespace countersign::sim
