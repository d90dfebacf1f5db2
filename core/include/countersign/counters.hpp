#pragma once

#include <countersign/countersign.h>
#include <countersign/backend.hpp>
#include <countersign/plugin.hpp>
#include <countersign/value.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace countersign {

struct EventValue : Value {
    std::string event;
    /// What was subtracted for the cost of `reset` and `read`.
    double overhead = 0;
};

/// One value per event, in the order that the events were named. Later reads do not change it.
class COUNTERSIGN_API Readings {
public:
    class Iterator {
    public:
        using value_type = EventValue;
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        Iterator(const Readings& readings, std::size_t index) : readings_{&readings}, index_{index} {}
        EventValue operator*() const { return readings_->at(index_); }
        Iterator& operator++() {
            ++index_;
            return *this;
        }
        Iterator operator++(int) { return {*readings_, index_++}; }
        bool operator==(const Iterator&) const = default;

    private:
        const Readings* readings_ = nullptr;
        std::size_t index_ = 0;
    };

    Readings() = default;
    Readings(const Readings& other) noexcept;
    Readings(Readings&& other) noexcept = default;
    Readings& operator=(Readings other) noexcept {
        result_.swap(other.result_);
        return *this;
    }
    ~Readings();

    /// Throws Error for an event that was not asked for.
    [[nodiscard]] EventValue operator[](std::string_view event) const;
    /// Throws Error unless `index` is below `size()`.
    [[nodiscard]] EventValue at(std::size_t index) const;
    [[nodiscard]] std::size_t size() const noexcept;
    [[nodiscard]] Iterator begin() const { return {*this, 0}; }
    [[nodiscard]] Iterator end() const { return {*this, size()}; }

private:
    friend class CountersState;
    std::shared_ptr<const struct ReadResult> result_;
};

// NOLINTBEGIN(readability-redundant-member-init): g++ warns a caller who leaves out a member without an initialiser
struct CountersOptions {
    /// Empty for the backend of the `countersign stat` that this program runs under, or else the default for hardware.
    std::string backend{};
    Coverage coverage = Coverage::thread;
    /// Empty for what that `countersign stat` counts, or else user space only.
    std::optional<Privilege> privilege{};
    /// Where the backend comes from, if not from the usual folders.
    std::optional<Plugins> plugins{};
    /// Searched for CPU files before the usual folders.
    std::vector<std::string> config_folders{};
};
// NOLINTEND(readability-redundant-member-init)

/// Counts events inside this program, from its construction or the last `reset`. One thread may use it at a time.
class COUNTERSIGN_API Counters {
public:
    /// Throws Error, with cause and remedy, unless all of `events` can be counted.
    explicit Counters(const std::vector<std::string>& events, const CountersOptions& options = {});
    explicit Counters(std::initializer_list<const char*> events, const CountersOptions& options = {})
        : Counters{std::vector<std::string>(events.begin(), events.end()), options} {}
    Counters(Counters&& other) noexcept;
    Counters& operator=(Counters&& other) noexcept;
    ~Counters();

    /// Counts from 0 again, for the calling thread.
    [[gnu::always_inline]] void reset() noexcept { COUNTERSIGN_CALL(COUNTERSIGN_DO_RESET, this); }
    /// The counts since `reset`, without the cost of that or of any `read`. Counting goes on.
    [[gnu::always_inline]] Readings read() {
        COUNTERSIGN_CALL(COUNTERSIGN_DO_TAKE, this);
        return std::move(last_read_);
    }
    [[nodiscard]] std::string_view backend() const;

private:
    friend class CountersState;
    std::unique_ptr<class CountersState> state_;
    mutable Readings last_read_;
};

/// A region that ends with its scope. `Flags` says whose work it covers: use `Region` or `ProcessRegion`.
template <int Flags>
class ScopedRegion {
public:
    [[nodiscard, gnu::always_inline]] explicit ScopedRegion(const char* name) noexcept {
        COUNTERSIGN_MARK(COUNTERSIGN_DO_BEGIN | COUNTERSIGN_DO_SCOPED | Flags, name);
    }
    [[nodiscard, gnu::always_inline]] explicit ScopedRegion(const std::string& name) noexcept
        : ScopedRegion{name.c_str()} {}
    ScopedRegion(const ScopedRegion&) = delete;
    ScopedRegion& operator=(const ScopedRegion&) = delete;
    [[gnu::always_inline]] ~ScopedRegion() {
        COUNTERSIGN_MARK(COUNTERSIGN_DO_END | COUNTERSIGN_DO_SCOPED | Flags, nullptr);
    }
};

using Region = ScopedRegion<0>;
using ProcessRegion = ScopedRegion<COUNTERSIGN_DO_PROCESS>;

}  // namespace countersign
