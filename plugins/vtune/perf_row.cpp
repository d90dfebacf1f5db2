#include "perf_row.hpp"

#include "support/text.hpp"

#include <cctype>

namespace countersign::vtune {
namespace {

/// Such as "S0", "S0-D0-C1" and "N0".
bool is_cpu_group(const std::string& text) {
    return text.size() > 1 && (text[0] == 'S' || text[0] == 'N') && is_digit(text[1]);
}

bool is_one_cpu(const std::string& text) { return text.starts_with("CPU") && all_digits(text.substr(3)); }

/// How many fields a thread's "NAME-ID" takes, since its name may hold blanks and separators; 0 if none is there.
std::size_t thread_fields(const Fields& fields) {
    constexpr std::size_t longest_thread_name = 15;
    std::size_t length = 0;
    for (std::size_t i = 0; i + 1 < fields.size() && !fields[i].empty(); length += fields[i++].size() + 1) {
        const std::size_t dash = fields[i].rfind('-');
        if (dash == std::string::npos || !all_digits(fields[i].substr(dash + 1))) continue;
        if (length + dash > 0 && length + dash <= longest_thread_name && is_count(fields[i + 1])) return i + 1;
    }
    return 0;
}

/// A count may have a point too, but then a unit follows.
bool starts_with_interval(const Fields& fields) {
    const std::size_t point = fields[0].find('.');
    if (point == std::string::npos || !all_digits(fields[0].substr(0, point)) ||
        !all_digits(fields[0].substr(point + 1)))
        return false;
    return fields.size() == 1 || is_count(fields[1]) || is_one_cpu(fields[1]) || is_cpu_group(fields[1]) ||
           thread_fields({fields.begin() + 1, fields.end()}) > 0;
}

}  // namespace

std::string take(Fields& fields) {
    if (fields.empty()) return {};
    std::string first = std::move(fields.front());
    fields.pop_front();
    return first;
}

bool is_gap(const std::string& text) {
    const std::string lower = lower_case(text);
    return lower == "<not counted>" || lower == "<not supported>";
}

bool is_count(const std::string& text) { return is_gap(text) || is_number(text); }

bool is_event_name(const std::string& text) {
    return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0]));
}

void take_prefix(Fields& fields, PerfRow& row) {
    if (fields.empty()) return;
    if (fields[0] == "summary")
        fields.pop_front();
    else if (starts_with_interval(fields))
        row.interval = take(fields);
    if (fields.empty()) return;

    if (const std::size_t length = thread_fields(fields); length > 0) {
        for (std::size_t i = 0; i < length; ++i) row.part += take(fields);
        row.subject = Subject::task;
    } else if (is_one_cpu(fields[0])) {
        row.part = take(fields);
        row.subject = Subject::cpus;
    } else if (is_cpu_group(fields[0])) {
        row.part = take(fields);
        take(fields);  // how many CPUs it holds
        row.subject = Subject::cpus;
    }
}

}  // namespace countersign::vtune
