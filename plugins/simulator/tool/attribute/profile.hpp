#pragma once

#include "object_map.hpp"

namespace countersign::sim {

/// This process's profile, in the form that the plugin reads (exchange.hpp). Counts are added to it in place, so it is
/// whole however the process ends.
class LiveProfile {
public:
    /// Maps the run's ProfileStore, while the process has its first rights.
    static void attach_store();

    LiveProfile(const ObjectMap& objects, U32 cells_per_row) : objects_{objects}, cells_per_row_{cells_per_row} {}
    /// Leaves the store as it is, which in a forked child is its parent's.
    ~LiveProfile();

    struct Row {
        U64* cells;
        StrideVote* strides;  ///< of its site
    };
    /// `address` is the first that the site accessed in the object.
    Row add_row(U32 site, ObjectId object, U64 address, U32 thread);
    SharedRow* add_shared_row(U32 site, ObjectId object, U64 address, const SharedRow& first);

    /// Frees its part of the store, if it can write the whole profile to a file.
    void move_to_file();

private:
    struct Chunk {
        U64* words;
        ProfileStore::Chunk* listing;  ///< null for private memory, which serves if the store is full or out of reach
        U64 used_words;
    };
    struct Site {
        U64 number;
        StrideVote* strides;
    };

    /// Returns the record's words, all zero. The plugin sees them after the next `publish`.
    U64* append(ProfileRecord kind, U64 words);
    /// The same for a record that begins with a site and an object. Returns the words after those.
    U64* append_row(ProfileRecord kind, U32 site, ObjectId object, U64 address, U64 words);
    void publish() const;
    Chunk new_chunk();
    /// Replaces the process's number of the module by the profile's.
    Place declare(Place place);
    U64 declare(ObjectId object, U64 first_address);

    const ObjectMap& objects_;
    U32 cells_per_row_;
    U64 number_ = 0;
    List<Chunk> chunks_;
    HashMap<U64> modules_plus_one_;
    HashMap<U64> objects_plus_one_;
    HashMap<Site> sites_;
    U64 module_count_ = 0;
    U64 object_count_ = 0;
    U64 site_count_ = 0;
};

}  // namespace countersign::sim
