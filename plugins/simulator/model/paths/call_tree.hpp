#pragma once

#include "model/storage.hpp"

namespace countersign::sim {

/// A series of calls, by its number in the CallTree.
using Path = U32;
inline constexpr Path empty_path = 1;
/// One that the tree does not have.
inline constexpr Path unknown_path = ~Path{0};

/// Sites that stand for no instruction.
inline constexpr U32 omitted_calls_site = 0;
inline constexpr U32 signal_site = 1;

/// The paths on which anything was counted. Each is a shorter one and the site of one more call.
///
/// Recursion is folded: a call leads back to a shorter path that ends in the same call, provided that no new site has
/// joined the path since. So a path has every site that is on the real stack, and inclusive costs are exact.
class CallTree {
public:
    /// Further calls are one `omitted_calls_site`.
    static constexpr U32 deepest = 1000;

    struct Node {
        Path caller;
        U32 site;
        std::uint16_t depth;
        std::uint16_t distinct_sites;
    };

    CallTree() {
        for (Path path = 0; path <= empty_path; ++path) nodes_.push({.site = ~U32{0}});
    }

    [[nodiscard]] const Node& operator[](Path path) const { return nodes_[path]; }
    [[nodiscard]] std::size_t size() const { return nodes_.size(); }

    Path extended(Path caller, U32 site, bool may_add) {
        if (const Path* known = edges_.find(U64{caller} << 32 | site)) return *known;
        return may_add ? add(caller, site) : unknown_path;
    }

private:
    [[gnu::noinline]] Path add(Path caller, U32 site) {
        const Node last = nodes_[caller];
        if (last.depth >= deepest && site != omitted_calls_site) return extended(caller, omitted_calls_site, true);
        Path earlier = caller;
        while (earlier != empty_path && nodes_[earlier].site != site) earlier = nodes_[earlier].caller;
        Path& path = edges_[U64{caller} << 32 | site];
        if (earlier != empty_path && nodes_[earlier].distinct_sites == last.distinct_sites) return path = earlier;
        nodes_.push({caller, site, static_cast<std::uint16_t>(last.depth + 1),
                     static_cast<std::uint16_t>(last.distinct_sites + (earlier == empty_path ? 1 : 0))});
        return path = static_cast<Path>(nodes_.size() - 1);
    }

    List<Node> nodes_;
    HashMap<Path> edges_;
};

}  // namespace countersign::sim
