#include "split_events.hpp"

#include "run/values.hpp"

#include <algorithm>

namespace countersign {
namespace {

void add_piece(Reading& sum, const Reading& piece, std::int32_t sign) {
    if (!piece.encoding.empty() && (sign < 0 || !sum.encoding.empty())) sum.encoding += sign < 0 ? '-' : '+';
    sum.encoding += piece.encoding;
    if (piece.overhead) sum.overhead = sum.overhead.value_or(0) + sign * *piece.overhead;
    add_to(sum, piece, sign);
}

}  // namespace

void join_pieces(Run& run, std::span<const SplitEvent> events) {
    struct Sum {
        Reading reading;
        std::size_t pieces_left;
    };
    std::map<std::string_view, std::pair<const SplitEvent*, std::int32_t>> owners;
    for (const SplitEvent& event : events)
        for (const SplitEvent::Piece& piece : event.pieces) owners[piece.name] = {&event, piece.sign};

    std::map<std::pair<Slice, const SplitEvent*>, Sum> sums;
    for (const Reading& piece : run.readings) {
        const auto owner = owners.find(piece.event);
        if (owner == owners.end()) continue;
        const auto [event, sign] = owner->second;
        const Reading zero{
            piece.slice(),  Value::of(0, Quality::counted), event->name, {}, {}, {}, piece.meaning, piece.scope,
            piece.privilege};
        Sum& sum = sums.try_emplace({piece.slice(), event}, Sum{zero, event->pieces.size()}).first->second;
        add_piece(sum.reading, piece, sign);
        --sum.pieces_left;
    }
    std::erase_if(run.readings, [&](const Reading& reading) { return owners.contains(reading.event); });
    for (auto& [key, sum] : sums) {
        Value& value = sum.reading;
        if (sum.pieces_left > 0) value = Value::missing({"not every pass counted its part of it", "run it again"});
        // A difference of two runs' counts can fall below zero; a count cannot.
        if (value.value) value.value = std::max(0.0, *value.value);
        run.readings.push_back(std::move(sum.reading));
    }
}

}  // namespace countersign
