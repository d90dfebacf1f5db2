#include "yaml_copies.hpp"

#include "support/files.hpp"
#include "support/installed.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

// A record is two texts: the YAML and its tree. A text is its length and its bytes, and a node is its kind, line, key,
// text, number of children and children. The file is built with the library, so the format needs no version.
namespace countersign {
namespace {

void append_number(std::string& bytes, std::size_t number) {
    const auto word = static_cast<std::uint32_t>(number);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

void append_text(std::string& bytes, std::string_view text) {
    append_number(bytes, text.size());
    bytes += text;
}

}  // namespace

class YamlCopies::Reader {
public:
    explicit Reader(std::string_view bytes) : rest_{bytes} {}

    [[nodiscard]] bool has_more() const { return !rest_.empty(); }
    [[nodiscard]] bool is_sound() const { return is_sound_; }
    std::string_view text() { return take(number()); }

    void read(Yaml& node, const std::shared_ptr<const std::string>& file, std::size_t depth) {
        node.kind_ = static_cast<Yaml::Kind>(number());
        node.place_ = {file, number()};
        node.key_ = text();
        node.text_ = text();
        const std::size_t children = number();
        is_sound_ &= children <= rest_.size() && depth <= Yaml::deepest_nesting;
        if (is_sound_) node.children_.resize(children);
        for (Yaml& child : node.children_) read(child, file, depth + 1);
    }

private:
    std::string_view take(std::size_t size) {
        is_sound_ &= size <= rest_.size();
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::uint32_t number() {
        std::uint32_t word = 0;
        if (const std::string_view bytes = take(sizeof word); is_sound_) std::memcpy(&word, bytes.data(), sizeof word);
        return word;
    }

    std::string_view rest_;
    bool is_sound_ = true;
};

void YamlCopies::write(std::string& bytes, const Yaml& node) {
    append_number(bytes, static_cast<std::size_t>(node.kind_));
    append_number(bytes, node.place_.line);
    append_text(bytes, node.key_);
    append_text(bytes, node.text_);
    append_number(bytes, node.children_.size());
    for (const Yaml& child : node.children_) write(bytes, child);
}

std::string YamlCopies::record_of(std::string_view text, const Yaml& document) {
    std::string tree;
    write(tree, document);
    std::string record;
    append_text(record, text);
    append_text(record, tree);
    return record;
}

std::string YamlCopies::head_record_of(std::string_view text, Yaml document) {
    std::erase_if(document.children_, [](const Yaml& entry) {
        return entry.key_ != "cpu" && entry.key_ != "extends" && entry.key_ != "match";
    });
    return record_of(head_key(text), document);
}

std::optional<Yaml> YamlCopies::find(std::string_view records, std::string_view text, const std::string& path) {
    for (Reader reader{records}; reader.has_more() && reader.is_sound();) {
        const bool is_wanted = reader.text() == text;
        Reader tree{reader.text()};
        if (!is_wanted) continue;
        Yaml document;
        tree.read(document, std::make_shared<const std::string>(path), 0);
        if (tree.is_sound()) return document;
    }
    return std::nullopt;
}

std::string_view YamlCopies::installed() {
    static const std::string_view records = [] {
        const std::string path = install_root() + "/lib/countersign/parsed-configs";
        const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
        const auto size = static_cast<std::size_t>(::lseek(file.get(), 0, SEEK_END));
        const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
        return start == MAP_FAILED ? std::string_view{} : std::string_view{static_cast<const char*>(start), size};
    }();
    return records;
}

}  // namespace countersign
