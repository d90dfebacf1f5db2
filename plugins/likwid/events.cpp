#include "events.hpp"

#include "support/lists.hpp"
#include "support/pmu_checks.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

namespace countersign::likwid {
namespace {

/// LIKWID has had no raw event since 5.4, but its options CONFIG and UMASK replace the codes of any event. These have
/// no other settings and run on every general counter: of Intel, AMD and Arm.
const std::vector<std::string> plain_events{"BR_INST_RETIRED_ALL_BRANCHES", "RETIRED_INSTRUCTIONS", "INST_RETIRED"};
const std::vector<std::string> offcore_events{"OFFCORE_RESPONSE_0_OPTIONS"};

/// LIKWID's names for them on Intel, AMD and Arm.
const std::map<std::string, std::vector<std::string>> basic_events{
    {"instructions", {"INSTR_RETIRED_ANY", "RETIRED_INSTRUCTIONS", "INST_RETIRED"}},
    {"cycles", {"CPU_CLK_UNHALTED_CORE", "CPU_CLOCKS_UNHALTED", "CPU_CYCLES"}}};

/// Intel's fixed counters take no encoding.
constexpr std::array fixed_events{"INSTR_RETIRED_ANY", "CPU_CLK_UNHALTED_CORE", "CPU_CLK_UNHALTED_REF",
                                  "TOPDOWN_SLOTS"};

std::string option(const char* name, std::uint64_t value) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << ':' << name << "=0x" << std::hex << value;
    return text.str();
}

bool is_likwid_name(std::string_view name) {
    return !name.empty() && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

}  // namespace

std::string key_of(const Counter& counter) {
    const std::string what =
        counter.encoding ? option("config", counter.encoding->config) + option("config1", counter.encoding->config1)
                         : counter.name;
    return what + ' ' + std::string{name_of(counter.privilege)};
}

std::vector<std::string> Events::ask(const std::vector<std::string>& question) {
    Reply reply = trials_.ask(question);
    if (reply.obstacle) throw Error{*reply.obstacle};
    return std::move(reply.words);
}

std::vector<std::string> Events::registers_for(const std::string& event) {
    // One trial serves all the names that most runs need.
    std::vector<std::string> question{"place"};
    question.insert(question.end(), plain_events.begin(), plain_events.end());
    for (const auto& [portable, names] : basic_events) question.insert(question.end(), names.begin(), names.end());
    if (std::ranges::count(question, event) == 0) question = {"place", event};
    for (const std::string& line : ask(question))
        if (std::vector<std::string> words = split(line, ' '); words.front() == event)
            return {words.begin() + 1, words.end()};
    return {};
}

Events::Choice Events::first_known(std::span<const std::string> events) {
    for (const std::string& event : events)
        if (std::vector<std::string> registers = registers_for(event); !registers.empty()) return {event, registers};
    return {};
}

Encoding Events::programmed_for(const std::string& event) {
    const std::vector<std::string> registers = ask({"encode", event});
    return {.config = std::stoull(registers.at(0)), .config1 = std::stoull(registers.at(1))};
}

Events::Choice Events::choice_by_encoding(const Encoding& encoding, bool may_be_fixed) {
    if (!encoding.pmu.empty()) throw Error{"LIKWID cannot tell a hybrid CPU's core types apart", "use -b perf_event"};
    if (encoding.sampled_only) throw Error{"it needs PEBS, which LIKWID does not use", "use -b perf_event"};
    // Only Intel's fixed counters have those names.
    if (may_be_fixed && encoding.fixed && *encoding.fixed < fixed_events.size() &&
        !registers_for(fixed_events.at(*encoding.fixed)).empty())
        return choice_by_name(fixed_events.at(*encoding.fixed));
    const auto bits = [&](unsigned first, unsigned count) { return encoding.config >> first & ((1U << count) - 1); };
    Choice choice = first_known(encoding.config1 == 0 ? plain_events : offcore_events);
    choice.options = encoding.config1 == 0
                         ? option("CONFIG", bits(32, 4) << 8U | bits(0, 8)) + option("UMASK", bits(8, 8))
                         : option("MATCH0", encoding.config1 & 0xffffU) + option("MATCH1", encoding.config1 >> 16U);
    if (bits(18, 1) != 0) choice.options += ":EDGEDETECT";
    if (bits(21, 1) != 0) choice.options += ":ANYTHREAD";
    if (bits(23, 1) != 0) choice.options += ":INVERT";
    if (bits(24, 8) != 0) choice.options += option("THRESHOLD", bits(24, 8));
    std::erase_if(choice.registers, [&](const std::string& name) {
        return !name.starts_with("PMC") ||
               (!encoding.counters.empty() && std::ranges::count(encoding.counters, std::stoul(name.substr(3))) == 0);
    });
    if (choice.registers.empty()) throw Error{"LIKWID has no counter for it on this CPU", "use -b perf_event"};

    // LIKWID drops or adds options without a word, so what it programs is checked. Encodings that are only an event and
    // a unit mask all go the same way, and the first stands for the rest.
    const bool is_plain = encoding.config <= 0xffff && encoding.config1 == 0;
    if (!is_plain || !takes_plain_encodings_) {
        const Encoding programmed = programmed_for(choice.on(choice.registers.front()));
        if (programmed.config != encoding.config || programmed.config1 != encoding.config1)
            throw Error{"LIKWID cannot program exactly this encoding", "use -b perf_event"};
        if (is_plain) takes_plain_encodings_ = true;
    }
    return choice;
}

Events::Choice Events::choice_by_name(const std::string& name) {
    if (const auto basic = basic_events.find(name); basic != basic_events.end())
        if (Choice choice = first_known(basic->second); !choice.registers.empty()) return choice;

    const std::vector<std::string> parts = split(name, ':');
    if (parts.empty() || !is_likwid_name(parts.front()))
        throw Error{"LIKWID counts only hardware events that it names or the CPU file encodes", "use -b perf_event"};
    Choice choice{parts.front(), registers_for(parts.front())};
    for (const std::string& part : std::span{parts}.subspan(1)) {
        if (is_likwid_name(part) && std::isdigit(part.back()) != 0)
            std::erase_if(choice.registers, [&](const std::string& counter) { return counter != part; });
        else
            choice.options += ':' + part;
    }
    if (choice.registers.empty())
        throw Error{"LIKWID has no such event on this CPU's core counters",
                    "`likwid-perfctr -e` lists its names; use one that runs on PMC or FIXC counters"};
    return choice;
}

Events::Choice Events::choice_for(const Counter& counter) {
    if (counter.privilege == Privilege::kernel)
        throw Error{"LIKWID cannot count the kernel alone", "use --kernel, or -b perf_event"};
    const bool has_kernel = counter.privilege == Privilege::user_and_kernel;
    // Through perf_event, LIKWID ignores KERNEL on a fixed counter.
    const bool may_be_fixed = !has_kernel || scope() == Scope::cpu;
    Choice choice =
        counter.encoding ? choice_by_encoding(*counter.encoding, may_be_fixed) : choice_by_name(counter.name);
    if (!may_be_fixed && choice.registers.front().starts_with("FIXC"))
        throw Error{"a LIKWID that is built for perf_event leaves the kernel out of its fixed counters",
                    "use the event's portable name, or -b perf_event"};
    if (has_kernel) choice.options += ":KERNEL";
    return choice;
}

std::vector<std::string> Events::assign(std::span<const Counter> counters) {
    const std::vector<Choice> choices = mapped(counters, [&](const Counter& counter) { return choice_for(counter); });
    // The events with the least choice go first.
    std::vector<std::size_t> order(choices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return choices[index].registers.size(); });
    std::map<std::string, std::string> taken;
    std::vector<std::string> events(choices.size());
    for (const std::size_t index : order) {
        const Choice& choice = choices[index];
        // Each offcore event has one extra register, whichever counter it is on.
        const bool has_extra = choice.event.starts_with("OFFCORE_RESPONSE");
        const bool extra_free =
            !has_extra || taken.try_emplace(choice.event, choice.options).first->second == choice.options;
        const auto place = std::ranges::find_if(choice.registers, [&](const std::string& counter) {
            return taken.try_emplace(counter, choice.on(counter)).first->second == choice.on(counter);
        });
        if (place == choice.registers.end() || !extra_free)
            throw Error{"LIKWID has no counter left for " + counters[index].name,
                        "count fewer events, or use --passes"};
        events[index] = choice.on(*place);
    }
    return events;
}

Scope Events::scope() {
    const std::vector<std::string> words = trials_.ask({"scope"}).words;
    return words.empty() ? Scope::cpu : enum_named<Scope>(words.front()).value_or(Scope::cpu);
}

void Events::check_alive() {
    const Counter instructions{.name = "instructions"};
    if (first_known(basic_events.at(instructions.name)).registers.empty()) throw Error{no_pmu("LIKWID")};
    if (!silent_among({&instructions, 1}).empty()) throw Error{dead_counters("LIKWID")};
}

std::vector<std::size_t> Events::silent_among(std::span<const Counter> counters) {
    if (counters.empty()) return {};
    std::vector<std::string> question = assign(counters);
    question.insert(question.begin(), "silent");
    return mapped(ask(question), [](const std::string& index) { return std::stoul(index); });
}

std::optional<Encoding> Events::encoding_of(const std::string& name) {
    const Choice choice = choice_by_name(name);
    if (!choice.registers.front().starts_with("PMC")) return std::nullopt;
    return programmed_for(choice.on(choice.registers.front()));
}

std::vector<std::string> Events::members_of(const std::string& group) {
    if (!is_likwid_name(group)) return {};
    std::vector<std::string> members = trials_.ask({"group", group}).words;
    // The counter is only worth keeping where options follow it.
    for (std::string& member : members)
        if (std::ranges::count(member, ':') == 1) member.erase(member.find(':'));
    return members;
}

std::optional<Counter> Events::own_llc_misses() {
    const std::vector<std::string> events = trials_.ask({"misses"}).words;
    if (events.empty()) return std::nullopt;
    const std::vector<std::string> parts = split(events.front(), ':');
    Counter counter{.name = parts.size() > 2 ? events.front() : parts.front()};
    counter.encoding = encoding_of(events.front());
    return counter;
}

}  // namespace countersign::likwid
