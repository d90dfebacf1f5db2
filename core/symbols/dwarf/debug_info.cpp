#include "debug_info.hpp"

#include "attributes.hpp"
#include "entry_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <unordered_map>

namespace countersign {
namespace {

/// Without aliases and qualifiers; nothing for `void`.
std::optional<Dwarf_Die> type_of(Dwarf_Die* die) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0)
        return std::nullopt;
    return type;
}

bool is_number_parameter(Dwarf_Die die) {
    std::optional<Dwarf_Die> type = dwarf_tag(&die) == DW_TAG_formal_parameter ? type_of(&die) : std::nullopt;
    return type && dwarf_tag(&*type) == DW_TAG_base_type;
}

bool allocates(Dwarf_Die* function) {
    std::optional<Dwarf_Die> type = type_of(function);
    if (!type || dwarf_tag(&*type) != DW_TAG_pointer_type || type_of(&*type)) return false;
    // An inlined copy may have lost its parameters, and so may a method's declaration with -fdebug-types-section.
    const Dwarf_Die origin = referred_entry(*function, DW_AT_abstract_origin).value_or(*function);
    return std::ranges::any_of(children_of(origin), [](Dwarf_Die part) {
        if (dwarf_tag(&part) != DW_TAG_GNU_formal_parameter_pack) return is_number_parameter(part);
        return std::ranges::any_of(children_of(part), is_number_parameter);
    });
}

/// Reads one compilation unit.
class UnitReader {
public:
    /// With split DWARF, `skeleton` has the lines and `unit` the functions. Otherwise they are the same.
    UnitReader(Dwarf_Die skeleton, Dwarf_Die unit, DebugQueries& queries, EntryNames& names)
        : skeleton_{skeleton}, unit_{unit}, queries_{queries}, names_{names} {}

    void read() {
        // Units are found by their own ranges, because clang writes no .debug_aranges.
        for_each_query_in(&skeleton_, [&](std::uint64_t address) { scopes_[address]; });
        if (scopes_.empty() && queries_.variables.empty()) return;
        visit_children(&unit_, 0);
        for (auto& [address, scopes] : scopes_) queries_.code[address] = frames_at(address, scopes);
    }

private:
    template <class Visit>
    void for_each_query_in(Dwarf_Die* die, const Visit& visit) {
        for (const auto& [low, high] : ranges_of(*die))
            for (auto query = queries_.code.lower_bound(low); query != queries_.code.end() && query->first < high;
                 ++query)
                visit(query->first);
    }

    void visit_children(Dwarf_Die* parent, int depth) {
        Dwarf_Die die;
        if (depth > deepest_dwarf_nesting || dwarf_child(parent, &die) != 0) return;
        do {
            const int tag = dwarf_tag(&die);
            if (tag == DW_TAG_variable) note_variable(&die);
            if (!scopes_.empty() && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
                for_each_query_in(&die, [&](std::uint64_t address) {
                    if (tag == DW_TAG_subprogram) scopes_[address].clear();
                    scopes_[address].push_back(die);
                });
            if (!scopes_.empty() || tag == DW_TAG_namespace || tag == DW_TAG_module) visit_children(&die, depth + 1);
        } while (dwarf_siblingof(&die, &die) == 0);
    }

    void note_variable(Dwarf_Die* die) {
        if (queries_.variables.empty()) return;
        const auto query = queries_.variables.find(static_address(die));
        if (query == queries_.variables.end()) return;
        query->second = definition_of(die);
        query->second.name = plain_name_of(*die);
        query->second.variable = *die;
    }

    /// `scopes` is the function, then each inlined call down to `address`.
    std::vector<SourcePlace> frames_at(std::uint64_t address, std::vector<Dwarf_Die>& scopes) {
        if (scopes.empty()) return {line_at(address, nullptr)};
        SourcePlace place = line_at(address, &scopes.back());
        std::vector<SourcePlace> frames;
        for (Dwarf_Die& scope : std::views::reverse(scopes)) {
            // Copies of one function share its name.
            place.function = declaration_of(scope).addr;
            auto [function, is_new] = functions_.try_emplace(place.function);
            if (is_new) function->second = {.name = names_.of_function(scope), .allocates = allocates(&scope)};
            place.name = function->second.name;
            place.allocates = function->second.allocates;
            frames.push_back(place);
            place.file = full_path(file_attribute(&scope, DW_AT_call_file));
            place.line = static_cast<std::uint32_t>(number_attribute(&scope, DW_AT_call_line));
        }
        return frames;
    }

    /// Line 0 marks an instruction that LLVM merged from several lines. The nearest line before it is of more use,
    /// unless that is in another file than its `function`.
    SourcePlace line_at(std::uint64_t address, Dwarf_Die* function) {
        constexpr int most_rows_back = 8;
        for (int step = 0; step < most_rows_back; ++step, --address) {
            Dwarf_Line* row = dwarf_getsrc_die(&skeleton_, address);
            int line = 0;
            if (dwarf_lineno(row, &line) != 0 || dwarf_lineaddr(row, &address) != 0) break;
            if (line == 0) continue;
            SourcePlace place{.file = full_path(dwarf_linesrc(row, nullptr, nullptr)),
                              .line = static_cast<std::uint32_t>(line)};
            if (step == 0 || function == nullptr || place.file == definition_of(function).file) return place;
        }
        return function != nullptr ? definition_of(function) : SourcePlace{};
    }

    SourcePlace definition_of(Dwarf_Die* die) {
        return {.file = full_path(file_attribute(die, DW_AT_decl_file)),
                .line = static_cast<std::uint32_t>(number_attribute(die, DW_AT_decl_line))};
    }

    std::string full_path(const char* file) {
        if (file == nullptr) return {};
        auto [path, is_new] = paths_.try_emplace(file);
        if (is_new) {
            const char* folder = text_attribute(&skeleton_, DW_AT_comp_dir);
            // libdw has already put a relative folder in front.
            const std::filesystem::path base = folder != nullptr && *folder == '/' ? folder : "";
            path->second = (base / file).lexically_normal();
        }
        return path->second;
    }

    Dwarf_Die skeleton_;
    Dwarf_Die unit_;
    DebugQueries& queries_;
    EntryNames& names_;
    std::map<std::uint64_t, std::vector<Dwarf_Die>> scopes_;
    std::unordered_map<const void*, SourcePlace> functions_;
    std::unordered_map<const char*, std::string> paths_;
};

}  // namespace

void answer_from_dwarf(Dwarf* dwarf, DebugQueries& queries) {
    Dwarf_CU* unit = nullptr;
    std::uint8_t type = 0;
    Dwarf_Die die;
    Dwarf_Die split;
    EntryNames names;
    while (dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, &split) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            UnitReader{die, type == DW_UT_skeleton && split.addr != nullptr ? split : die, queries, names}.read();
}

}  // namespace countersign
