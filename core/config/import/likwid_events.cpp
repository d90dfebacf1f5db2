#include "likwid_events.hpp"

#include "run/formula/formula.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cctype>

namespace countersign::importing {
namespace {

/// LIKWID writes L2_RQSTS_MISS for L2_RQSTS.MISS.
std::string letters_of(std::string_view name) {
    std::string letters = lower_case(name);
    std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return letters;
}

/// Options as modifiers; nothing if one of them means something different on each CPU, as MATCH0 does.
std::optional<std::string> modifiers_of(const std::vector<std::string>& options) {
    static const std::map<std::string, std::string> known{{"edgedetect", "e"}, {"edge", "e"},      {"invert", "i"},
                                                          {"anythread", "t"},  {"threshold", "c"}, {"kernel", "uk"}};
    std::string modifiers;
    for (const std::string& option : options) {
        const std::size_t equals = option.find('=');
        const auto found = known.find(lower_case(option.substr(0, equals)));
        // LIKWID reads every value as hexadecimal.
        const auto value = equals == std::string::npos ? 1 : whole_number_in(option.substr(equals + 1), 16);
        if (found == known.end() || !value) return std::nullopt;
        modifiers += ':' + found->second + (found->first == "kernel" ? "" : std::to_string(*value));
    }
    return modifiers;
}

}  // namespace

std::vector<std::string> likwid_words(std::string_view line) {
    std::string text{line};
    std::ranges::replace(text, '\t', ' ');
    return split(text, ' ');
}

LikwidEvents::LikwidEvents(Draft& draft) : draft_{draft} {
    if (draft.base == nullptr) return;
    const CoreType& type = draft.base->core_types.front();
    for (const auto& [key, alias] : type.aliases) base_names_[letters_of(key)] = alias.name;
    for (const auto& [key, event] : type.events) {
        if (!event.unavailable.empty()) continue;
        base_names_[letters_of(key)] = event.name;
        if (event.fixed && !event.any && !draft.base->arm)
            base_names_.try_emplace("fixc" + std::to_string(*event.fixed), event.name);
    }
}

bool LikwidEvents::read_table(std::span<const std::string_view> lines) {
    const auto after = [](const std::string& word, std::string_view prefix) {
        return word.starts_with(prefix) ? word.substr(prefix.size()) : "";
    };
    std::optional<NativeEvent> family;
    std::map<std::string, std::vector<std::string>> default_options;
    const std::size_t known_before = table_.size();
    for (const std::string_view line : lines) {
        const auto words = likwid_words(line);
        if (words.size() < 2) continue;
        const auto number = whole_number_in(words[1]);
        if (words[0].starts_with("EVENT_")) {
            family.reset();
            if (words.size() < 3 || !words[2].starts_with("PMC") || !number ||
                *number > (draft_.cpu.arm ? 0xffff : 0xfff))
                continue;
            family = NativeEvent{.event = static_cast<std::uint32_t>(*number)};
            for (const std::string& counter : split(words[2], '|'))
                if (const auto index = whole_number_in(after(counter, "PMC")); index && *index < 32)
                    family->counters.push_back(static_cast<std::uint32_t>(*index));
        } else if (const std::string owner = after(words[0], "DEFAULT_OPTIONS_"); !owner.empty()) {
            for (const std::string& option : split(joined(std::span{words}.subspan(1), ""), ','))
                default_options[owner].push_back(after(option, "EVENT_OPTION_"));
        } else if (const std::string name = after(words[0], "UMASK_");
                   !name.empty() && family && number && *number <= 0xff && words.size() == 2) {
            // Further columns mean something different on each CPU.
            family->name = plain_name(name);
            family->umask = draft_.cpu.arm ? 0 : static_cast<std::uint32_t>(*number);
            table_[name] = {*family, default_options[name]};
        }
    }
    return table_.size() > known_before;
}

std::optional<std::string> LikwidEvents::encoded(const LikwidEvent& event) {
    std::string name;
    std::vector<std::string> options;
    const bool is_fixed = event.counter.starts_with("FIXC");
    if (const auto listed = table_.find(event.name); listed != table_.end() && !is_fixed) {
        name = listed->second.first.name;
        options = listed->second.second;
        if (modifiers_of(options)) draft_.core_type("").events.emplace(lower_case(name), listed->second.first);
    } else if (const auto own = base_names_.find(letters_of(is_fixed ? event.counter : event.name));
               own != base_names_.end()) {
        name = own->second;
    } else if (const auto added = is_fixed ? supplied(event.name) : std::nullopt) {
        name = *added;
    } else {
        return std::nullopt;
    }
    options.insert(options.end(), event.options.begin(), event.options.end());
    const auto modifiers = modifiers_of(options);
    return modifiers ? draft_.known_event(name + *modifiers, "") : std::nullopt;
}

std::optional<std::string> LikwidEvents::supplied(const std::string& name) {
    for (const auto& [key, event] : draft_.supplement().core_types.front().events)
        if (event.unavailable.empty() && letters_of(key) == letters_of(name))
            return draft_.core_type("").events.try_emplace(key, event).first->second.name;
    return std::nullopt;
}

const NativeEvent* LikwidEvents::topdown_field(const LikwidEvent& event) const {
    constexpr std::string_view prefix = "TMA";
    const auto& fields = draft_.supplement().sets.at("topdown_register").events;
    const auto index =
        event.counter.starts_with(prefix) ? whole_number_in(event.counter.substr(prefix.size())) : std::nullopt;
    if (!index || *index >= fields.size() || draft_.cpu.arm) return nullptr;
    return &draft_.supplement().core_types.front().events.at(lower_case(fields[*index].name));
}

std::string LikwidEvents::counter_value(const LikwidEvent& event, const std::string& operand) const {
    const NativeEvent* field = topdown_field(event);
    return field != nullptr ? '(' + operand + '/' + Formula::quoted(field->leader) + ')' : operand;
}

std::string LikwidEvents::operand(const LikwidEvent& event) {
    if (const NativeEvent* field = topdown_field(event)) {
        supplied(field->leader);
        supplied(field->name);
        return Formula::quoted(field->name);
    }
    const bool is_general = event.counter.starts_with("PMC");
    const bool is_core = is_general || event.counter.starts_with("FIXC");
    if (is_core)
        if (auto known = encoded(event)) return *known;
    if (is_general) unencoded_.insert(event.name);
    // Any general counter will do; an uncore event is another count in each box.
    std::vector<std::string> parts{event.name};
    if (!is_general || !event.options.empty()) parts.push_back(event.counter);
    parts.insert(parts.end(), event.options.begin(), event.options.end());
    if (!is_core) return draft_.stand_in(joined(parts, "."), "an uncore or energy event, which counts a whole socket");
    return draft_.stand_in(joined(parts, "."), "only LIKWID knows how to count it", joined(parts, ":"));
}

}  // namespace countersign::importing
