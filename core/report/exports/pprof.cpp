// The messages and their field numbers are those of pprof's profile.proto.

#include <countersign/hotspots.hpp>
#include <countersign/report.hpp>
#include "paths.hpp"
#include "support/text.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <protozero/pbf_builder.hpp>

#include <algorithm>
#include <span>

namespace countersign {
namespace {

namespace pprof {
enum class Profile : protozero::pbf_tag_type {  // NOLINT(performance-enum-size): protozero asks for this type
    sample_type = 1,
    sample = 2,
    mapping = 3,
    location = 4,
    function = 5,
    string_table = 6,
    comment = 13,
    default_sample_type = 14
};
constexpr protozero::pbf_tag_type id = 1;
constexpr protozero::pbf_tag_type type_name = 1, type_unit = 2;
constexpr protozero::pbf_tag_type sample_locations = 1, sample_values = 2;
constexpr protozero::pbf_tag_type mapping_file = 5, mapping_has_functions = 7, mapping_has_inlined_frames = 10;
constexpr protozero::pbf_tag_type location_mapping = 2, location_line = 4;
constexpr protozero::pbf_tag_type line_function = 1, line_number = 2;
constexpr protozero::pbf_tag_type function_name = 2, function_file = 4;
}  // namespace pprof

class PprofWriter {
public:
    PprofWriter() { string_index(""); }

    void add_events(const std::vector<std::string>& events, const std::string& shown) {
        for (const std::string& event : events) {
            const std::int64_t name = string_index(event);
            const std::int64_t unit = string_index("count");
            protozero::pbf_writer type = message(pprof::Profile::sample_type);
            type.add_int64(pprof::type_name, name);
            type.add_int64(pprof::type_unit, unit);
        }
        profile_.add_int64(pprof::Profile::default_sample_type, string_index(shown));
    }

    void add_comment(const std::string& text) { profile_.add_int64(pprof::Profile::comment, string_index(text)); }

    void add_location(std::uint64_t id, const CallFrame& frame) {
        const std::uint64_t mapping = mapping_id(frame.module);
        const std::uint64_t function = function_id(frame);
        protozero::pbf_writer location = message(pprof::Profile::location);
        location.add_uint64(pprof::id, id);
        location.add_uint64(pprof::location_mapping, mapping);
        protozero::pbf_writer line{location, pprof::location_line};
        line.add_uint64(pprof::line_function, function);
        line.add_int64(pprof::line_number, frame.line);
    }

    /// `locations` are innermost first.
    void add_sample(std::span<const std::uint64_t> locations, std::span<const std::int64_t> values) {
        protozero::pbf_writer sample = message(pprof::Profile::sample);
        sample.add_packed_uint64(pprof::sample_locations, locations.begin(), locations.end());
        sample.add_packed_int64(pprof::sample_values, values.begin(), values.end());
    }

    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    protozero::pbf_writer message(pprof::Profile field) {
        return {profile_, static_cast<protozero::pbf_tag_type>(field)};
    }

    /// Not while a message is open.
    std::int64_t string_index(const std::string& text) {
        const auto [known, is_new] = strings_.try_emplace(text, strings_.size());
        if (is_new) profile_.add_string(pprof::Profile::string_table, printable(text));
        return known->second;
    }

    std::uint64_t mapping_id(const std::string& module) {
        const auto [known, is_new] = mappings_.try_emplace(string_index(module), mappings_.size() + 1);
        if (!is_new) return known->second;
        protozero::pbf_writer mapping = message(pprof::Profile::mapping);
        mapping.add_uint64(pprof::id, known->second);
        mapping.add_int64(pprof::mapping_file, known->first);
        // It has all names and lines, so pprof need not look for the file.
        for (auto has = pprof::mapping_has_functions; has <= pprof::mapping_has_inlined_frames; ++has)
            mapping.add_bool(has, true);
        return known->second;
    }

    std::uint64_t function_id(const CallFrame& frame) {
        const auto [known, is_new] =
            functions_.try_emplace({string_index(frame.function), string_index(frame.file)}, functions_.size() + 1);
        if (!is_new) return known->second;
        protozero::pbf_writer function = message(pprof::Profile::function);
        function.add_uint64(pprof::id, known->second);
        function.add_int64(pprof::function_name, known->first.first);
        function.add_int64(pprof::function_file, known->first.second);
        return known->second;
    }

    std::string bytes_;
    protozero::pbf_builder<pprof::Profile> profile_{bytes_};
    std::map<std::string, std::int64_t> strings_;
    std::map<std::int64_t, std::uint64_t> mappings_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
};

std::string gzipped(const std::string& bytes) {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                    .avail_in = static_cast<uInt>(bytes.size())};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    std::string packed(deflateBound(&stream, stream.avail_in), '\0');
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == bytes.size();
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    if (!is_whole) throw Error{"the profile is too large to compress", "export a part, with --function or --region"};
    return packed;
}

}  // namespace

std::string report_pprof(const Run& run, const std::string& ranking) {
    const report::ExportedPaths paths{run, "for pprof"};
    const std::vector<std::string> events = recorded_events(run);
    PprofWriter writer;
    writer.add_events(events, ranking.empty() ? events.at(0) : ranking);
    for (const std::string& note : report::export_notes(run)) writer.add_comment(note);
    // pprof takes the first mapping for the program.
    for (const bool is_library : {false, true})
        for (std::size_t frame = 0; frame < paths->frames.size(); ++frame)
            if (paths->frames[frame].is_library == is_library) writer.add_location(frame + 1, paths->frames[frame]);

    const std::vector<std::int64_t> counts = paths.counts(events);
    std::vector<std::uint64_t> locations;
    for (std::uint32_t end = 0; end < paths->tree.size(); ++end) {
        const std::span values = std::span{counts}.subspan(end * events.size(), events.size());
        if (std::ranges::none_of(values, std::identity{})) continue;
        locations.clear();
        for (std::optional path = end; path; path = paths->tree[*path].caller)
            locations.push_back(paths->tree[*path].frame + 1);
        writer.add_sample(locations, values);
    }
    return gzipped(writer.bytes());
}

}  // namespace countersign
