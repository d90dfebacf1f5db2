#include "objects.hpp"

#include "support/lists.hpp"

#include <fmt/core.h>

#include <ranges>

namespace countersign {
namespace {

/// The rest stay together.
constexpr std::size_t most_callers_apart = 16;
/// Of all objects' weight: blocks are split once more if two callers each have this much.
constexpr double least_share_for_further_split = 0.02;

struct Allocation {
    std::size_t object;
    std::optional<double> weight;
    /// Innermost first.
    std::vector<const CodeFrame*> calls;
};

/// What lies beneath one of these is an allocator, even if the user wrote it.
bool enters_allocator(std::string_view function) {
    return function.starts_with("operator new") || function.starts_with("alloc::alloc::") ||
           function.ends_with("__rust_alloc") || function.ends_with("__rust_alloc_zeroed") ||
           function.ends_with("__rust_realloc");
}

/// The user's calls, of which a recursive function has only its innermost. Failing those, any one call.
std::vector<const CodeFrame*> calls_of(const ProfiledObject& block, const std::vector<ModuleNames>& modules) {
    std::vector<const CodeFrame*> calls;
    for (const ModuleAddress& address : block.addresses)
        for (const CodeFrame& frame : std::views::reverse(frames_at(address, modules)))
            if (enters_allocator(frame.function))
                calls.clear();
            else if (!frame.is_library && std::ranges::count(calls, frame.function, &CodeFrame::function) == 0)
                calls.push_back(&frame);
    if (calls.empty() && !block.addresses.empty()) return {&frames_at(block.addresses.front(), modules).front()};
    const auto has_line = [](const CodeFrame* frame) { return frame->line != 0; };
    if (std::ranges::any_of(calls, has_line)) std::erase_if(calls, std::not_fn(has_line));
    while (calls.size() > 1 && calls.front()->allocates) calls.erase(calls.begin());
    return calls;
}

std::string place_of(const CodeFrame& call) {
    return call.line == 0 ? call.function : fmt::format("{}:{}", call.file.substr(call.file.rfind('/') + 1), call.line);
}

class HeapNamer {
public:
    HeapNamer(std::vector<ObjectName>& objects, double total_weight) : objects_{objects}, total_weight_{total_weight} {}

    void name_all(const std::vector<Allocation>& all) {
        for (const Group& group : groups_at(mapped(all, [](const Allocation& each) { return &each; }), 0)) {
            name(group, 0);
            split(group, 1, true);
        }
    }

private:
    using Group = std::vector<const Allocation*>;

    static double weight_of(const Group& group) {
        double sum = 0;
        for (const Allocation* allocation : group) sum += allocation->weight.value_or(0);
        return sum;
    }

    /// Those that have a call at this depth, by that call; heaviest first. A caller without counts stays where it is.
    static std::vector<Group> groups_at(const Group& group, std::size_t depth) {
        std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, Group> by_call;
        for (const Allocation* allocation : group)
            if (depth < allocation->calls.size()) {
                const CodeFrame& call = *allocation->calls[depth];
                by_call[{call.line, call.file, call.function}].push_back(allocation);
            }
        const auto has_counts = [](const Allocation* allocation) { return allocation->weight.has_value(); };
        std::erase_if(by_call,
                      [&](const auto& of) { return depth != 0 && std::ranges::none_of(of.second, has_counts); });
        std::vector groups = mapped(by_call, [](const auto& of) { return std::pair{weight_of(of.second), of.second}; });
        std::ranges::stable_sort(groups, std::greater{}, [](const auto& of) { return of.first; });
        return mapped(groups, [](const auto& of) { return of.second; });
    }

    void name(const Group& group, std::size_t depth) {
        const CodeFrame& call = *group.front()->calls[depth];
        const ObjectName& inner = objects_[group.front()->object];
        const std::string via = depth == 0 ? "" : " via " + inner.name.substr(prefix.size());
        const ObjectName named{std::string{prefix} + place_of(call) + via, ObjectKind::heap, call.file, call.line};
        for (const Allocation* allocation : group) objects_[allocation->object] = named;
    }

    /// Where their callers first differ, from `depth` outwards.
    void split(const Group& group, std::size_t depth, bool is_first) {
        std::vector<Group> callers = groups_at(group, depth);
        while (callers.size() == 1) callers = groups_at(group, ++depth);
        if (callers.empty() || (!is_first && weight_of(callers[1]) < least_share_for_further_split * total_weight_))
            return;
        callers.resize(std::min(callers.size(), most_callers_apart));
        for (const Group& of_caller : callers) {
            name(of_caller, depth);
            split(of_caller, depth + 1, false);
        }
    }

    static constexpr std::string_view prefix = "heap from ";
    std::vector<ObjectName>& objects_;
    double total_weight_;
};

/// One line may allocate several types, as `rows[key].push_back(x)` does. The largest keeps the plain name.
void split_by_type(const Profile& profile, const ObjectTypes& types, std::vector<ObjectName>& objects) {
    struct OfType {
        std::uint64_t bytes = 0;
        std::vector<std::size_t> objects;
    };
    std::map<ObjectName, std::map<std::string, OfType>> by_name;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        const ElementType* const type = types[i].get();
        if (type == nullptr || type->is_auxiliary) continue;
        OfType& of = by_name[objects[i]][type->container.empty() ? type->name : type->container + " of " + type->name];
        of.bytes += profile.objects[i].peak_bytes;
        of.objects.push_back(i);
    }
    for (auto& [name, by_type] : by_name) {
        by_type.erase(std::ranges::max_element(by_type, {}, [](const auto& of) { return of.second.bytes; }));
        for (const auto& [type, of] : by_type)
            for (const std::size_t object : of.objects) objects[object].name += " (" + type + ')';
    }
}

}  // namespace

std::vector<ObjectName> name_objects(const Profile& profile, const std::vector<ModuleNames>& modules,
                                     const ObjectTypes& types, const std::vector<std::optional<double>>& weights) {
    std::vector<ObjectName> objects;
    std::vector<Allocation> allocations;
    for (const ProfiledObject& object : profile.objects) {
        if (object.kind == ObjectKind::global) {
            const ModuleAddress& address = object.addresses.at(0);
            objects.push_back(modules[address.module].globals.at(address.offset));
            continue;
        }
        if (!object.addresses.empty())
            allocations.push_back({objects.size(), weights[objects.size()], calls_of(object, modules)});
        objects.push_back({object.kind == ObjectKind::stack ? "stack" : anonymous_memory, object.kind});
    }
    double total_weight = 0;
    for (const std::optional<double>& weight : weights) total_weight += weight.value_or(0);
    HeapNamer{objects, std::max(total_weight, 1.0)}.name_all(allocations);
    split_by_type(profile, types, objects);
    return objects;
}

}  // namespace countersign
