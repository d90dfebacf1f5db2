#include "unwinder.hpp"

#include <linux/perf_event.h>

#include <algorithm>

namespace countersign::perf {
namespace {

/// Zeros, past the end.
template <class T>
T take_front(std::string_view& bytes) {
    T value{};
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
    return value;
}

/// Steps from a function to its caller.
class CopyWalk {
public:
    CopyWalk(const SampledRegisters& registers, std::string_view copy)
        : now_{registers}, copy_start_{registers.stack_pointer}, copy_{copy} {}

    /// Where the function returns to; nothing if that cannot be found.
    std::optional<std::uint64_t> step(const UnwindRule& rule) {
        frame_ = address_of(rule.frame);
        if (rule.is_frame_stored) frame_ = word_at(frame_).value_or(0);
        const bool is_first = std::exchange(is_first_, false);
        const std::optional returns_to = rule.return_address ? word_at(address_of(*rule.return_address))
                                         : is_first          ? std::optional{now_.link}
                                                             : std::nullopt;
        if (!returns_to || frame_ < now_.stack_pointer + (is_first ? 0 : 1)) return std::nullopt;
        // Once it has been popped, the rule may still point below the copy.
        if (rule.frame_pointer)
            now_.frame_pointer = word_at(address_of(*rule.frame_pointer)).value_or(now_.frame_pointer);
        now_.stack_pointer = frame_;
        // Arm signs it in the bits above.
        constexpr std::uint64_t address_mask = (std::uint64_t{1} << 48U) - 1;
        return *returns_to & address_mask;
    }

private:
    [[nodiscard]] std::uint64_t address_of(const UnwindRule::Address& address) const {
        const std::uint64_t base = address.base == UnwindRule::Base::frame           ? frame_
                                   : address.base == UnwindRule::Base::frame_pointer ? now_.frame_pointer
                                                                                     : now_.stack_pointer;
        return base + static_cast<std::uint64_t>(address.offset);
    }

    [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const {
        std::string_view rest = copy_.substr(std::min<std::uint64_t>(address - copy_start_, copy_.size()));
        return rest.size() >= sizeof address ? std::optional{take_front<std::uint64_t>(rest)} : std::nullopt;
    }

    SampledRegisters now_;
    std::uint64_t frame_ = 0;
    bool is_first_ = true;
    std::uint64_t copy_start_;
    std::string_view copy_;
};

/// Code without a table usually keeps frame pointers.
constexpr UnwindRule by_frame_pointer{.frame = {UnwindRule::Base::frame_pointer, 16},
                                      .return_address = UnwindRule::Address{.offset = -8},
                                      .frame_pointer = UnwindRule::Address{.offset = -16}};
/// Or else it is a short loop that keeps nothing on the stack.
constexpr UnwindRule without_frame{.frame = {UnwindRule::Base::stack_pointer, 8},
                                   .return_address = UnwindRule::Address{.offset = -8}};

}  // namespace

SampledStack stack_in(std::string_view record) {
    SampledStack stack;
    for (auto count = take_front<std::uint64_t>(record); count > 0 && !record.empty(); --count)
        if (const auto address = take_front<std::uint64_t>(record); address < PERF_CONTEXT_MAX)
            stack.chain.push_back(address);
    if (take_front<std::uint64_t>(record) != PERF_SAMPLE_REGS_ABI_64) return stack;
    stack.registers = take_front<SampledRegisters>(record);
    const auto room = take_front<std::uint64_t>(record);
    std::string_view after = record.substr(std::min<std::uint64_t>(room, record.size()));
    stack.copy = record.substr(0, std::min(room, take_front<std::uint64_t>(after)));
    return stack;
}

UnwoundStack unwind(const SampledStack& stack, const std::function<SampledCode(std::uint64_t)>& code_at) {
    if (!stack.registers) return {};
    UnwoundStack found{{stack.registers->instruction}};
    CopyWalk walk{*stack.registers, stack.copy};
    // Past the last of the kernel's addresses that the tables agree with.
    auto unmatched = stack.chain.begin() + (stack.chain.empty() ? 0 : 1);
    bool is_in_chain = true;
    SampledCode code = code_at(found.addresses.back());
    const auto leads_to_code = [&](const UnwindRule& rule) {
        return code_at(CopyWalk{walk}.step(rule).value_or(0)).is_code;
    };
    if (code.rule == nullptr && !leads_to_code(by_frame_pointer) && leads_to_code(without_frame))
        code.rule = &without_frame;
    while (code.is_code) {
        const UnwindRule& rule = code.rule != nullptr ? *code.rule : by_frame_pointer;
        found.is_whole = rule.is_outermost;
        const std::optional returns_to = found.is_whole ? std::nullopt : walk.step(rule);
        if (!returns_to) {
            is_in_chain &= !found.is_whole && rule.frame.base == UnwindRule::Base::frame_pointer;
            break;
        }
        if (rule.ends_signal) found.addresses.back() = 0;
        const std::uint64_t address = *returns_to - (rule.ends_signal ? 0 : 1);
        code = code_at(address);
        if (!code.is_code) return found;
        found.addresses.push_back(address);
        is_in_chain = unmatched != stack.chain.end() && *unmatched == *returns_to;
        if (is_in_chain) ++unmatched;
    }
    if (!is_in_chain) return found;
    // The kernel's own limit, unless it has been changed.
    constexpr std::size_t longest_chain = PERF_MAX_STACK_DEPTH;
    for (; unmatched != stack.chain.end() && (code = code_at(*unmatched - 1)).is_code; ++unmatched) {
        found.addresses.push_back(*unmatched - 1);
        found.is_whole = stack.chain.size() < longest_chain;
        // What the kernel found past a function without a frame pointer cannot be trusted.
        if (code.rule != nullptr && code.rule->frame.base != UnwindRule::Base::frame_pointer) {
            found.is_whole = false;
            break;
        }
    }
    return found;
}

}  // namespace countersign::perf
