#include "block_flow.hpp"

#include "claims.hpp"
#include "destination.hpp"

#include <deque>
#include <ranges>
#include <set>

namespace countersign {
namespace {

constexpr std::size_t most_instructions_followed = 600;
/// To one instruction.
constexpr std::size_t most_ways_followed = 3;

/// What is known before an instruction, on one way to it.
struct FlowState {
    std::size_t number = 0;
    /// Where pointers into the block are.
    std::map<Location, BlockOffset> pointers;
    /// The last comparison was of the block with null.
    bool is_tested = false;
};

class BlockFlow {
public:
    BlockFlow(const Function& function, std::size_t call, ModuleCode& module)
        : function_{function},
          code_{function.code},
          module_{module},
          architecture_{module.architecture()},
          claims_{module, code_[call]},
          call_{call} {
        FlowState first;
        if (module.callee_of(code_[call]).symbol.ends_with("posix_memalign"))
            start_in_argument(call, first);
        else
            first.pointers[architecture_.result] = 0;
        go_to(code_.following(call), first);
    }

    Evidence follow() {
        for (; !open_.empty() && seen_.size() < most_instructions_followed; open_.pop_front()) step(open_.front());
        return claims_.take();
    }

private:
    void start_in_argument(std::size_t call, FlowState& state) {
        const Operand argument{.base = architecture_.arguments.front()};
        const Type* const pointer = pointer_stored_at(argument, call, function_, module_);
        const std::optional<Operand> address = origin_of(argument, call);
        if (const auto slot = address ? code_.frame_location(address->base, address->offset, call) : std::nullopt)
            state.pointers[*slot] = 0;
        if (state.pointers.empty() || pointee_of(pointer) != nullptr)
            claims_.note_store(pointer, 0, code_[call].address);
    }

    /// What a register was set to by the code that leads straight here, with copies and additions undone.
    [[nodiscard]] std::optional<Operand> origin_of(Operand value, std::size_t number) const {
        for (std::size_t steps = 0; steps < most_instructions_followed; ++steps) {
            if (value.index != no_register) break;
            if (value.is_memory || value.base == no_register || code_.frame_location(value.base, 0, number))
                return value;
            const std::vector<std::size_t> earlier = code_.predecessors(number);
            if (earlier.empty()) break;
            number = std::ranges::min(earlier);
            if (!code_[number].writes(value.base)) continue;
            const auto move = std::ranges::find_if(
                code_[number].moves, [&](const WordMove& of) { return !of.to.is_memory && of.to.base == value.base; });
            if (move == code_[number].moves.end() || move->is_conditional) break;
            const std::int64_t added = move->from.is_memory ? 0 : value.offset;
            value = move->from;
            value.offset += added;
        }
        return std::nullopt;
    }

    void go_to(std::optional<std::size_t> number, FlowState state) {
        if (!number || number == call_ || state.pointers.empty()) return;
        const auto locations = std::views::keys(state.pointers);
        auto& ways = seen_[*number];
        if (ways.size() == most_ways_followed || !ways.emplace(locations.begin(), locations.end()).second) return;
        state.number = *number;
        open_.push_back(std::move(state));
    }

    /// The sum of an operand's terms, if that is in the block.
    static std::optional<BlockOffset> sum_in_block(const Operand& operand, const FlowState& state) {
        const auto base = state.pointers.find(operand.base);
        if (base != state.pointers.end() && base->second && operand.index == no_register)
            return *base->second + operand.offset;
        if (base == state.pointers.end() && (operand.is_scaled || !state.pointers.contains(operand.index))) return {};
        return std::optional<BlockOffset>{std::in_place};
    }

    [[nodiscard]] std::optional<BlockOffset> value_in_block(const Operand& operand, const FlowState& state) const {
        if (!operand.is_memory) return sum_in_block(operand, state);
        const auto held = state.pointers.find(code_.location_of(operand, state.number).value_or(no_register));
        if (held == state.pointers.end()) return std::nullopt;
        return std::optional<BlockOffset>{std::in_place, held->second};
    }

    void step(const FlowState& state) {
        using enum Instruction::Flow;
        const std::size_t number = state.number;
        const Instruction& instruction = code_[number];
        for (const auto& [location, offset] : state.pointers)
            for (const HeldPointer& held : function_.variables.at(location, code_, number))
                // One that has just come into scope may have been given a slot with an old value.
                if (!held.binding->is_fixed || !is_in_frame(location)) claims_.note_variable(held, offset);

        FlowState after = after_writes(state);
        for (const WordMove& move : instruction.moves) apply(move, state, after);
        const std::optional<std::size_t> target = code_.target_of(number);
        const bool is_tail_call = instruction.flow == jump && !target && instruction.target != 0;
        if (instruction.flow == call || is_tail_call) pass_arguments(state, after);
        if (instruction.flow == leave || is_tail_call)
            if (const auto result = after.pointers.find(architecture_.result); result != after.pointers.end())
                claims_.note_return(result->second);

        // Where the pointer is null, the compiler may use it for any other null.
        if (!state.is_tested || instruction.flow != branch_unless_zero) go_to(code_.reached_next(number), after);
        if (!state.is_tested || instruction.flow != branch_if_zero) go_to(target, after);
    }

    FlowState after_writes(const FlowState& state) {
        const Instruction& instruction = code_[state.number];
        FlowState after = state;
        if (instruction.sets_flags) after.is_tested = state.pointers.contains(instruction.tested);
        const auto stored = instruction.store ? code_.location_of(*instruction.store, state.number) : std::nullopt;
        std::erase_if(after.pointers, [&](const auto& pointer) {
            const Location at = pointer.first;
            if (!is_in_frame(at)) return instruction.writes(static_cast<Register>(at));
            return stored && at + 8 > *stored && at < *stored + static_cast<Location>(instruction.stored_bytes);
        });
        if (instruction.store && sum_in_block(*instruction.store, state)) claims_.note_write(instruction.address);
        return after;
    }

    void apply(const WordMove& move, const FlowState& state, FlowState& after) {
        const std::size_t number = state.number;
        const std::optional<BlockOffset> inside = move.to.is_memory ? sum_in_block(move.to, state) : std::nullopt;
        if (inside && *inside == 0)
            if (const auto value = origin_of(move.from, number); value && value->has_address)
                claims_.note_first_word(*value);
        std::optional<BlockOffset> value = value_in_block(move.from, state);
        if (!value && move.is_conditional) value = value_in_block(move.to, state);
        if (!value) return;
        const std::optional<Location> location = code_.location_of(move.to, number);
        if (!location) {
            const Type* const pointer = pointer_stored_at(move.to, number, function_, module_);
            return inside ? claims_.note_inner_store(pointer, *value)
                          : claims_.note_store(pointer, *value, code_[number].address);
        }
        after.pointers[*location] = *value;
        if (is_in_frame(*location))
            if (const auto held = function_.variables.at(*location, code_, number); held.size() == 1)
                claims_.note_variable(held.front(), *value);
    }

    void pass_arguments(const FlowState& state, FlowState& after) {
        const Instruction& call = code_[state.number];
        after.pointers.erase(architecture_.result);
        for (const Register argument : architecture_.arguments) {
            const auto held = state.pointers.find(argument);
            if (held == state.pointers.end()) continue;
            const Callee callee = module_.callee_of(call);
            claims_.note_argument(callee, call.target, argument, held->second);
            const bool returns_it =
                callee.symbol == "memset" || callee.symbol == "memcpy" || callee.symbol == "memmove";
            if (returns_it && argument == architecture_.arguments.front())
                after.pointers[architecture_.result] = held->second;
        }
    }

    const Function& function_;
    const FunctionCode& code_;
    ModuleCode& module_;
    const Architecture& architecture_;
    ClaimCollector claims_;
    std::size_t call_;
    /// For each instruction, the sets of locations that it has been reached with.
    std::unordered_map<std::size_t, std::set<std::vector<Location>>> seen_;
    std::deque<FlowState> open_;
};

}  // namespace

Evidence follow_block(std::uint64_t address, ModuleCode& module) {
    const Function* const function = module.function_at(address);
    const std::optional<std::size_t> call = function != nullptr ? function->code.number_at(address) : std::nullopt;
    if (!call || function->code[*call].flow != Instruction::Flow::call) return {};
    return BlockFlow{*function, *call, module}.follow();
}

}  // namespace countersign
