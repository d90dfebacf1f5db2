#include "destination.hpp"

#include <deque>
#include <set>

namespace countersign {
namespace {

/// For one question, loads included.
constexpr int most_steps_backwards = 2000;
constexpr int most_loads_traced = 5;

class DestinationSearch {
public:
    DestinationSearch(const Function& function, ModuleCode& module, int& steps_left, int loads)
        : function_{function}, code_{function.code}, module_{module}, steps_left_{steps_left}, loads_{loads} {}

    /// Any way that leads here gives the same type, so the nearest answer is taken.
    const Type* find(const Operand& address, std::size_t number) {
        add_terms(address, {.number = number});
        for (; found_ == nullptr && !open_.empty() && steps_left_ > 0; --steps_left_, open_.pop_front()) {
            const Term term = open_.front();
            for (const HeldPointer& held : function_.variables.at(term.location, code_, term.number))
                offer(pointee_of(held.pointer), term, -held.addend);
            for (const std::size_t earlier : code_.predecessors(term.number))
                if (found_ == nullptr) step_back(term, earlier);
        }
        return found_;
    }

private:
    /// The address is what `location` holds before an instruction, plus `offset`.
    struct Term {
        Location location = 0;
        std::size_t number = 0;
        std::int64_t offset = 0;
        bool is_indexed = false;
    };

    void offer(const Type* pointee, const Term& term, std::int64_t offset = 0) {
        if (found_ == nullptr) found_ = pointer_at({pointee, term.offset + offset, term.is_indexed});
    }

    void offer_stored_at(const Operand& address, const Term& term) {
        if (loads_ == most_loads_traced) return;
        DestinationSearch search{function_, module_, steps_left_, loads_ + 1};
        offer(pointee_of(search.find(address, term.number)), term);
    }

    void add(Term term, Location location) {
        term.location = location;
        if (seen_.emplace(location, term.number).second) open_.push_back(term);
    }

    void add_terms(const Operand& sum, Term term) {
        term.is_indexed |= sum.index != no_register || (sum.has_address && sum.base != no_register);
        if (sum.has_address) return offer_global(sum, term);
        term.offset += sum.offset;
        if (const auto location = code_.frame_location(sum.base, term.offset, term.number)) {
            const auto held = function_.variables.at(*location, code_, term.number, term.is_indexed);
            if (held.size() == 1) found_ = held.front().pointer;
            return;
        }
        if (sum.base != no_register) add(term, sum.base);
        if (sum.index != no_register && !sum.is_scaled) add(term, sum.index);
    }

    /// A loop may count from an array's end or from just before its start, which are addresses in its neighbours.
    void offer_global(const Operand& sum, const Term& term) {
        const auto address = static_cast<std::uint64_t>(sum.offset);
        const TypedPlace place = module_.global_at(address);
        if (place.type == nullptr) return;
        if (term.is_indexed || term.offset != 0) {
            const bool is_last_word = static_cast<std::uint64_t>(place.offset) + 8 >= place.type->bytes;
            const bool may_count_up_to_zero = term.offset < 0 || sum.base != no_register || sum.index != no_register;
            if (is_last_word || (may_count_up_to_zero && follows_array(address))) return;
        }
        offer(place.type, term, place.offset);
    }

    /// Or lies within an element's length of its end.
    bool follows_array(std::uint64_t address) {
        const auto offset = static_cast<std::uint64_t>(module_.global_at(address).offset);
        const Type* const before = module_.global_at(address - offset - 1).type;
        return before != nullptr && before->element != nullptr && offset < before->element->bytes;
    }

    void step_back(Term term, std::size_t number) {
        const Instruction& instruction = code_[number];
        term.number = number;
        for (const WordMove& move : instruction.moves) {
            if (code_.location_of(move.to, number) != term.location) continue;
            if (!move.from.is_memory) return add_terms(move.from, term);
            if (const auto location = code_.location_of(move.from, number)) return add(term, *location);
            return offer_stored_at(move.from, term);
        }
        // A cursor may start from a pointer that has just been stored in a member.
        for (const WordMove& move : instruction.moves)
            if (move.to.is_memory && !move.from.is_memory && move.from.base == term.location)
                offer_stored_at(move.to, term);
        if (instruction.flow == Instruction::Flow::call && term.location == module_.architecture().result)
            if (const auto callee = module_.callee_of(instruction).entry)
                offer(pointee_of(module_.types().type_of(*callee)), term);
        const bool is_overwritten =
            is_in_frame(term.location)
                ? instruction.store && code_.location_of(*instruction.store, number) == term.location
                : instruction.writes(static_cast<Register>(term.location));
        if (!is_overwritten) add(term, term.location);
    }

    const Function& function_;
    const FunctionCode& code_;
    ModuleCode& module_;
    int& steps_left_;
    int loads_;
    std::deque<Term> open_;
    std::set<std::pair<Location, std::size_t>> seen_;
    const Type* found_ = nullptr;
};

}  // namespace

const Type* pointer_stored_at(const Operand& operand, std::size_t number, const Function& function,
                              ModuleCode& module) {
    int steps_left = most_steps_backwards;
    return DestinationSearch{function, module, steps_left, 0}.find(operand, number);
}

}  // namespace countersign
