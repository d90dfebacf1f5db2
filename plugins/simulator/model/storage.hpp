#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <utility>

namespace countersign::sim {

using U8 = std::uint8_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

/// The model's only need: zeroed, page-aligned memory that costs nothing until touched. Its host defines these.
void* map_zeroed(std::size_t bytes);
/// Only for memory from there.
void unmap(void* memory, std::size_t bytes);

/// A fixed number of plain values, all zero at first.
template <class T>
class Array {
public:
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the values may be pointers.
    static constexpr std::size_t value_bytes = sizeof(T);

    constexpr Array() = default;
    explicit Array(std::size_t size)
        : data_{size == 0 ? nullptr : static_cast<T*>(map_zeroed(size * value_bytes))}, size_{size} {}
    Array(Array&& other) noexcept : data_{std::exchange(other.data_, nullptr)}, size_{std::exchange(other.size_, 0)} {}
    Array& operator=(Array&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~Array() {
        if (data_ != nullptr) unmap(static_cast<void*>(data_), size_ * value_bytes);
    }

    T& operator[](std::size_t index) const { return data_[index]; }
    [[nodiscard]] T* begin() const { return data_; }
    [[nodiscard]] T* end() const { return data_ + size_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Makes room for at least `size` values, keeping the present ones. They may move.
    void reserve(std::size_t size) {
        if (size <= size_) return;
        Array larger{2 * size + 4096 / value_bytes};
        if (data_ != nullptr)
            __builtin_memcpy(static_cast<void*>(larger.data_), static_cast<void*>(data_), size_ * value_bytes);
        *this = std::move(larger);
    }

private:
    T* data_ = nullptr;
    std::size_t size_ = 0;
};

/// A growing list of plain values.
template <class T>
class List {
public:
    void push(const T& value) {
        values_.reserve(size_ + 1);
        values_[size_++] = value;
    }
    /// Replaces the `removed` values from `index` on by `added` unset ones.
    void splice(std::size_t index, std::size_t removed, std::size_t added) {
        values_.reserve(size_ + added + 1);
        __builtin_memmove(static_cast<void*>(&values_[index + added]), static_cast<void*>(&values_[index + removed]),
                          (size_ - index - removed) * Array<T>::value_bytes);
        size_ = size_ + added - removed;
    }
    T pop() { return values_[--size_]; }
    void clear() { size_ = 0; }

    T& operator[](std::size_t index) const { return values_[index]; }
    [[nodiscard]] T* begin() const { return values_.begin(); }
    [[nodiscard]] T* end() const { return values_.begin() + size_; }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    Array<T> values_;
    std::size_t size_ = 0;
};

/// Hands out zeroed room for plain values, which never moves and is all freed at once.
class Pool {
public:
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() {
        for (const std::span<U8> chunk : chunks_) unmap(chunk.data(), chunk.size());
    }

    template <class T>
    T* take(std::size_t count = 1) {
        const std::size_t bytes = count * sizeof(T);
        if (std::align(alignof(T), bytes, room_, room_bytes_) == nullptr) {
            room_bytes_ = std::max(bytes, chunk_bytes);
            room_ = map_zeroed(room_bytes_);
            chunks_.push({static_cast<U8*>(room_), room_bytes_});
        }
        room_bytes_ -= bytes;
        return static_cast<T*>(std::exchange(room_, static_cast<U8*>(room_) + bytes));
    }

private:
    static constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
    List<std::span<U8>> chunks_;
    void* room_ = nullptr;
    std::size_t room_bytes_ = 0;
};

/// A growing list whose values never move, so that one thread may read them while another adds more.
template <class T>
class StableList {
public:
    void push(const T& value) {
        const auto [part, index] = locate(size_++);
        if (index == 0) parts_[part] = Array<T>{first_part_size << part};
        parts_[part][index] = value;
    }
    T& operator[](std::size_t position) const {
        const auto [part, index] = locate(position);
        return parts_[part][index];
    }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    static constexpr std::size_t first_part_size = 512;

    /// Each part is twice the one before.
    static std::pair<std::size_t, std::size_t> locate(std::size_t position) {
        const std::size_t part = std::bit_width(position / first_part_size + 1) - 1;
        return {part, position + first_part_size - (first_part_size << part)};
    }

    std::array<Array<T>, 32> parts_;
    std::size_t size_ = 0;
};

/// Plain values by number, in an open-addressed table. Nothing is ever removed.
template <class T>
class HashMap {
public:
    /// The value under `key`, zero if it is new. Valid until the next new key.
    T& operator[](U64 key) {
        if (2 * used_ >= cells_.size()) grow();
        Cell& cell = probe(key);
        used_ += cell.key_plus_one == 0 ? 1 : 0;
        cell.key_plus_one = key + 1;
        return cell.value;
    }
    [[nodiscard]] T* find(U64 key) const {
        if (used_ == 0) return nullptr;
        Cell& cell = probe(key);
        return cell.key_plus_one == 0 ? nullptr : &cell.value;
    }
    template <class Visit>
    void for_each(Visit visit) const {
        for (Cell& cell : cells_)
            if (cell.key_plus_one != 0) visit(cell.key_plus_one - 1, cell.value);
    }

private:
    struct Cell {
        U64 key_plus_one;
        T value;
    };

    [[nodiscard]] Cell& probe(U64 key) const {
        const U64 mask = cells_.size() - 1;
        U64 index = (key * 0x9e3779b97f4a7c15U) >> __builtin_clzll(mask);
        while (cells_[index].key_plus_one != 0 && cells_[index].key_plus_one != key + 1) index = (index + 1) & mask;
        return cells_[index];
    }
    void grow() {
        const Array<Cell> old = std::exchange(cells_, Array<Cell>{used_ == 0 ? 256 : 2 * cells_.size()});
        for (const Cell& cell : old)
            if (cell.key_plus_one != 0) probe(cell.key_plus_one - 1) = cell;
    }

    Array<Cell> cells_;
    std::size_t used_ = 0;
};

/// One step of a hash.
constexpr U64 mixed(U64 hash, U64 value) { return std::rotl(hash ^ value, 27) * 0x9e3779b97f4a7c15U; }

/// Keeps neighbours apart in a table of 1,024, and also arrays that lie a large power of two apart.
constexpr U64 spread(U64 key) { return key + (key >> 10) * 331; }

/// Large plain records by number, such as one per page. They never move, and recent ones are found at once.
template <class T>
class RecordMap {
public:
    T& operator[](U64 key) {
        Recent& recent = recent_[spread(key) % recent_count];
        if (recent.key_plus_one != key + 1) [[unlikely]]
            recent = {key + 1, &find_or_add(key)};
        return *recent.record;
    }
    [[nodiscard]] T* find(U64 key) {
        Recent& recent = recent_[spread(key) % recent_count];
        if (recent.key_plus_one == key + 1) return recent.record;
        if (recent.key_plus_one == ~key) return nullptr;
        T** record = records_.find(key);
        recent = record != nullptr ? Recent{key + 1, *record} : Recent{~key, nullptr};
        return recent.record;
    }

private:
    static constexpr std::size_t recent_count = 1024;
    struct Recent {
        U64 key_plus_one;  ///< or the key's complement, for a key known to be absent
        T* record;
    };

    [[gnu::noinline]] T& find_or_add(U64 key) {
        T*& record = records_[key];
        if (record == nullptr) record = pool_.take<T>();
        return *record;
    }

    std::array<Recent, recent_count> recent_{};
    HashMap<T*> records_;
    Pool pool_;
};

/// Stands in for `new` and `delete`, which need a C library.
template <class T, class... Arguments>
T* create(Arguments&&... arguments) {
    return new (map_zeroed(sizeof(T))) T{std::forward<Arguments>(arguments)...};
}

template <class T>
void destroy(T* object) {
    object->~T();
    unmap(object, sizeof(T));
}

}  // namespace countersign::sim
