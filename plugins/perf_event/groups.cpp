#include "groups.hpp"

namespace countersign::perf {
namespace {

std::vector<Member> members_for(const Counter& counter, std::size_t index) {
    std::vector<Member> members;
    for (const perf_event_attr& attributes : attributes_of(counter))
        members.emplace_back(Member{index, attributes}).attributes.read_format |= PERF_FORMAT_GROUP;
    if (members.empty())
        throw Error{"perf_event does not know '" + counter.name + "'", "`countersign list events` shows what it does"};
    return members;
}

/// The kernel may accept a group that can never run, for it does not reckon with the watchdog's or a guest's counters.
void add_fitting_parts(Group group, std::vector<Group>& groups) {
    const auto runs = [](const Group& part) { return try_group(part).value_or(GroupReading{}).running_ns > 0; };
    const bool needs_trial = group.size() > 1 && group.front().attributes.type != PERF_TYPE_SOFTWARE;
    // If not even the leader runs, this thread is on another core type, and only the kernel's own check is left.
    const bool fits = !needs_trial || runs(group) || (!runs({group.front()}) && try_group(group));
    if (fits) {
        groups.push_back(std::move(group));
        return;
    }
    std::size_t size = group.size() - 1;
    const auto cut = [&] { return group.begin() + static_cast<std::ptrdiff_t>(size); };
    while (size > 1 && !runs({group.begin(), cut()})) --size;
    groups.emplace_back(group.begin(), cut());
    add_fitting_parts({cut(), group.end()}, groups);
}

}  // namespace

std::map<std::uint32_t, Group> whole_groups_of(std::span<const Counter> counters) {
    std::map<std::uint32_t, Group> groups;
    for (std::size_t index = 0; index < counters.size(); ++index)
        for (const Member& member : members_for(counters[index], index))
            groups[pmu_type_of(member.attributes)].push_back(member);
    return groups;
}

std::vector<Group> groups_of(const Plan& plan) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Group> planned;
    std::vector<Group> groups;
    for (std::size_t index = 0; index < plan.counters.size(); ++index) {
        const Counter& counter = plan.counters[index];
        for (const Member& member : members_for(counter, index)) {
            const perf_event_attr& attributes = member.attributes;
            Group& group =
                planned[{attributes.type == PERF_TYPE_SOFTWARE ? 0 : counter.group, pmu_type_of(attributes)}];
            if (group.size() == GroupReading::most_members) add_fitting_parts(std::exchange(group, {}), groups);
            group.push_back(member);
        }
    }
    for (auto& [key, group] : planned) add_fitting_parts(std::move(group), groups);
    return groups;
}

std::vector<Descriptor> open_group(const Group& group, pid_t pid, int cpu) {
    std::vector<Descriptor> opened;
    opened.reserve(group.size());
    for (const Member& member : group) {
        Descriptor event = open_event(member.attributes, pid, cpu, opened.empty() ? -1 : opened.front().get());
        if (!event) break;
        opened.push_back(std::move(event));
    }
    return opened;
}

bool read_group(int leader, GroupReading& reading) noexcept {
    return read_leader(leader, &reading, sizeof reading) > 0;
}

std::optional<GroupReading> try_group(const Group& group, void (*work)()) {
    const std::vector<Descriptor> opened = open_group(group, 0, -1);
    GroupReading before{};
    GroupReading after{};
    if (opened.size() < group.size() || !read_group(opened.front().get(), before)) return std::nullopt;
    if (work != nullptr) work();
    if (!read_group(opened.front().get(), after)) return std::nullopt;
    after.running_ns -= before.running_ns;
    return after;
}

}  // namespace countersign::perf
