#pragma once

#include "object_map.hpp"
#include "open_regions.hpp"

namespace countersign::sim {

/// What the numbers in rows stand for.
struct Subjects {
    HeapObjects heap;
    ObjectMap objects{heap};
    CallTree paths;
    OpenRegions regions;
};

/// This process's profile, in the form that the plugin reads (exchange.hpp). Counts are added to it in place, so it is
/// whole however the process ends.
class LiveProfile {
public:
    /// Maps the run's ProfileStore, while the process has its first rights.
    static void attach_store();

    LiveProfile(const Subjects& subjects, U32 cells_per_row) : subjects_{subjects}, cells_per_row_{cells_per_row} {}
    /// Leaves the store as it is, which in a forked child is its parent's.
    ~LiveProfile();

    struct Row {
        U64* cells;
        StrideVote* strides;  ///< of its site
    };
    struct Context {
        Path path = empty_path;
        U32 regions = 0;
        U32 thread = 0;
    };
    /// `address` is the first that the site accessed in the object.
    Row add_row(U32 site, ObjectId object, U64 address, Context context);
    SharedRow* add_shared_row(U32 site, ObjectId object, U64 address, Context context, const SharedRow& first);
    void set_path(Row row, Path path);
    void move_counts(Row from, Row to) const;
    void add_name_of(U32 region);
    /// Returns their number too.
    std::pair<ObjectAccesses*, U32> add_accesses(U32 site, ObjectId object, U32 bytes, U64 offset);
    OffsetSample* add_offsets(U32 accesses, U64 first_offset);
    ReusesByClass* add_reuses(ObjectId object);
    /// Copies the sizes of all heap objects. They change too often to be kept in place.
    void update_heap();

    /// Frees its part of the store, if it can write the whole profile to a file.
    void move_to_file();

private:
    struct Chunk {
        U64* words;
        ProfileStore::Chunk* listing;  ///< null for private memory, which serves if the store is full or out of reach
        U64 used_words;
    };
    struct Site {
        U32 number;
        StrideVote* strides;
    };

    /// Returns the record's words, all zero. The plugin sees them after the next `publish`.
    U64* append(ProfileRecord kind, U64 words);
    /// The same for a record that begins with a RowHead. Returns the words after that.
    U64* append_row(ProfileRecord kind, U32 site, ObjectId object, U64 address, Context context, U64 words);
    /// Returns the record's first `words`, which the text follows.
    U64* append_text(ProfileRecord kind, U64 words, const char* text);
    void publish() const;
    Chunk new_chunk();
    void copy_heap_object(ObjectId object);
    // Each of these adds a record the first time, and returns the profile's number for the process's.
    Place declare_module_of(Place place);
    Site declare_site(U32 site);
    U32 declare_object(ObjectId object, U64 first_address = 0);
    U32 declare_path(Path path);
    U32 declare_regions(U32 set);

    const Subjects& subjects_;
    U32 cells_per_row_;
    U64 number_ = 0;
    List<Chunk> chunks_;
    HashMap<U64> modules_plus_one_;
    HashMap<U32> objects_plus_one_;
    Array<Site> sites_;
    Array<U64*> heap_records_;
    Array<U32> paths_;
    Array<U32> region_sets_;
    List<U32> undeclared_;
    U64 module_count_ = 0;
    U32 object_count_ = 0;
    U32 site_count_ = 0;
    U32 accesses_count_ = 0;
    U32 path_count_ = 0;
    U32 region_set_count_ = 0;
};

}  // namespace countersign::sim
