#include <countersign/geometry.hpp>
#include "support/text_file.hpp"
#include "yaml_copies.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <utility>

namespace countersign {
/// Builds the tree from yaml-cpp's events, since its own tree knows no limits and lets a key be repeated.
class YamlBuilder final : public YAML::EventHandler {
public:
    YamlBuilder(const std::string& path, bool wants_only_head)
        : file_{std::make_shared<const std::string>(path)}, wants_only_head_{wants_only_head} {
        root_.place_ = {file_, 1};
    }

    [[nodiscard]] Place place_of(const YAML::Mark& mark) const {
        return {file_, static_cast<std::uint32_t>(std::max(mark.line, 0) + 1)};
    }

    Yaml build(std::string_view text) {
        // yaml-cpp takes a lone CR for no line end.
        std::stringstream stream;
        std::uint32_t line_number = 0;
        for (const std::string_view line : lines_of(text)) {
            inspect_line(line, ++line_number);
            stream << line << '\n';
        }
        // Without this end marker, it lets a quote that is never closed swallow the rest of the file.
        stream << "...\n";
        try {
            YAML::Parser parser{stream};
            // yaml-cpp makes endless empty documents of a stray ',', so only a few are read.
            for (int documents = 0; parser.HandleNextDocument(*this); ++documents)
                if (documents == 8) throw place_of({}).error("this is not YAML", "look for a stray ','");
        } catch (const YAML::Exception& fault) {
            throw error_for(fault);
        } catch (const HeadIsRead&) {
            return std::move(open_.front().node);
        }
        return std::move(root_);
    }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(made(Yaml::Kind::null, mark), anchor); }

    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        if (wants_only_head_ && has_read_head(mark)) throw HeadIsRead{};
        Yaml node = made(Yaml::Kind::scalar, mark);
        node.text_ = value;
        add(std::move(node), anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) throw place_of(mark).error("an alias stands inside its own anchor", "remove it");
        charge(found->second, open_.size(), place_of(mark));
        add(found->second, YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(made(Yaml::Kind::list, mark), anchor, style);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(made(Yaml::Kind::map, mark), anchor, style);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

    /// yaml-cpp notices what was left open only further down, so this names the line where it was opened.
    [[nodiscard]] Error error_for(const YAML::Exception& fault) const {
        if (first_tab_line_ != 0 && first_tab_line_ <= place_of(fault.mark).line)
            return Place{file_, first_tab_line_}.error("this is not YAML: the line is indented with a tab",
                                                       "use spaces");
        if (fault.msg == YAML::ErrorMsg::DOC_IN_SCALAR)
            return Place{file_, last_line_}.error("this is not YAML: a quote here or just below is never closed",
                                                  "close it");
        const bool ends_badly =
            fault.msg == YAML::ErrorMsg::END_OF_MAP_FLOW || fault.msg == YAML::ErrorMsg::END_OF_SEQ_FLOW;
        if (ends_badly && !open_.empty() && open_.back().is_in_brackets)
            return open_.back().node.error(
                fmt::format("this is not YAML: '{}' is not closed", open_.back().node.is_map() ? '{' : '['),
                "close it, with a comma between items, and quotes around text that holds brackets or ': '");
        return place_of(fault.mark)
            .error("this is not YAML: " + fault.msg,
                   "check the brackets and the indentation, which takes spaces and no tabs, and quote text that holds "
                   "': '");
    }

    /// Comes before the parser sees any line.
    void inspect_line(std::string_view line, std::uint32_t line_number) {
        const std::size_t indent = line.find_first_not_of(" \t");
        if (first_tab_line_ == 0 && indent != std::string_view::npos && line.find('\t') < indent)
            first_tab_line_ = line_number;
        // yaml-cpp scans all of a line's brackets before it tells of the first, which takes seconds for a million.
        // This bound is far above the limit, since brackets in text count too.
        constexpr std::size_t surely_too_deep = 1000;
        for (const char letter : line) {
            if ((letter == '[' || letter == '{') && ++brackets_ > surely_too_deep) throw too_deep({file_, line_number});
            if ((letter == ']' || letter == '}') && brackets_ > 0) --brackets_;
        }
    }

    static Error too_deep(const Place& place) {
        return place.error(fmt::format("lists and maps are nested more than {} deep", Yaml::deepest_nesting),
                           "flatten them");
    }

private:
    struct HeadIsRead {};

    struct Open {
        Yaml node;
        YAML::anchor_t anchor;
        bool is_in_brackets;
        std::optional<Yaml> key;
        std::map<std::string, std::uint32_t> key_lines;
        /// The maps that "<<" merges in.
        std::vector<Yaml> merged;
    };

    /// A short file is read to its end, where `extends` may still come.
    [[nodiscard]] bool has_read_head(const YAML::Mark& mark) const {
        constexpr int least_head_bytes = 4096;
        if (mark.pos < least_head_bytes || open_.empty()) return false;
        return open_.front().key_lines.contains("cpu") && open_.front().key_lines.contains("match");
    }

    [[nodiscard]] Yaml made(Yaml::Kind kind, const YAML::Mark& mark) const {
        Yaml node;
        node.kind_ = kind;
        node.place_ = place_of(mark);
        return node;
    }

    /// Counts a copy of `node` against the limits before it is made.
    void charge(const Yaml& node, std::size_t depth, const Place& alias) {
        constexpr std::size_t punctuation_bytes = 8;
        aliased_bytes_ += node.key_.size() + node.text_.size() + punctuation_bytes;
        if (aliased_bytes_ > Yaml::most_aliased_bytes)
            throw alias.error("aliases expand to more than " + format_size(Yaml::most_aliased_bytes) + " bytes",
                              "write the values out, or use 'extends'");
        if (depth > Yaml::deepest_nesting) throw too_deep(alias);
        for (const Yaml& child : node.children_) charge(child, depth + 1, alias);
    }

    void open(Yaml node, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
        if (open_.size() == Yaml::deepest_nesting) throw too_deep(node.place_);
        open_.push_back({std::move(node), anchor, style == YAML::EmitterStyle::Flow});
    }

    void close() {
        Open finished = std::move(open_.back());
        open_.pop_back();
        for (const Yaml& merged : finished.merged)
            for (const Yaml& entry : merged.entries())
                if (finished.key_lines.try_emplace(entry.key_).second) finished.node.children_.push_back(entry);
        add(std::move(finished.node), finished.anchor);
    }

    void add(Yaml node, YAML::anchor_t anchor) {
        last_line_ = std::max(last_line_, node.place_.line);
        if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
        if (open_.empty()) {
            if (node.is_null()) return;
            if (!root_.is_null()) throw node.error("a second document begins", "give each a file of its own");
            root_ = std::move(node);
        } else if (Open& parent = open_.back(); parent.node.is_list()) {
            parent.node.children_.push_back(std::move(node));
        } else if (parent.key) {
            add_entry(parent, std::move(node));
        } else {
            if (!node.is_scalar()) throw node.error("a key is empty, or is a list or a map", "write a name before ':'");
            if (node.text_.find("\u00a0") != std::string::npos)
                throw node.error("the line has a no-break space where YAML needs a plain one", "type its spaces again");
            parent.key = std::move(node);
        }
    }

    static void add_entry(Open& parent, Yaml value) {
        const Yaml key = *std::exchange(parent.key, std::nullopt);
        if (const auto [first, is_new] = parent.key_lines.try_emplace(key.text_, key.place_.line); !is_new)
            throw key.error(fmt::format("key '{}' is repeated from line {}", key.text_, first->second), "keep one");
        value.key_ = key.text_;
        value.place_ = key.place_;
        if (value.is_list())
            for (Yaml& item : value.children_) item.key_ = key.text_;
        if (key.text_ == "<<")
            parent.merged.assign(value.items().begin(), value.items().end());
        else
            parent.node.children_.push_back(std::move(value));
    }

    std::shared_ptr<const std::string> file_;
    bool wants_only_head_;
    Yaml root_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchors_;
    std::uint64_t aliased_bytes_ = 0;
    std::uint32_t last_line_ = 1;
    std::uint32_t first_tab_line_ = 0;
    std::size_t brackets_ = 0;
};

Yaml Yaml::load(const std::string& path) { return parse(read_text_file(path, most_bytes), path); }

Yaml Yaml::load_head(const std::string& path) {
    const std::string text = read_text_file(path, most_bytes);
    std::optional<Yaml> copy = YamlCopies::find(YamlCopies::installed(), YamlCopies::head_key(text), path);
    return copy ? std::move(*copy) : YamlBuilder{path, true}.build(text);
}

Yaml Yaml::parse(std::string_view text, const std::string& path) {
    std::optional<Yaml> copy = YamlCopies::find(YamlCopies::installed(), text, path);
    return copy ? std::move(*copy) : YamlBuilder{path, false}.build(text);
}

}  // namespace countersign
