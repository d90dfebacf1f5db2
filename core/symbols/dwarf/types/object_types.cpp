#include "object_types.hpp"

#include "block_flow.hpp"
#include "claims.hpp"
#include "containers.hpp"
#include "library_calls.hpp"
#include "symbols/dwarf/demangle.hpp"
#include "verdict.hpp"

#include <ranges>

namespace countersign {
namespace {

using SharedType = std::shared_ptr<const ElementType>;

class ObjectTyper {
public:
    ObjectTyper(const std::vector<TypedModule>& modules, const std::vector<ModuleNames>& names)
        : modules_{modules}, names_{names} {}

    SharedType of_global(const ModuleAddress& place) {
        const TypedModule& module = modules_[place.module];
        const auto address = module.code ? module.code->elf().address_of(place.offset) : std::nullopt;
        const ElfSymbol* const symbol = address ? module.code->elf().symbol_at(*address) : nullptr;
        if (symbol == nullptr || !module.variables.contains(symbol->address)) return nullptr;
        const Type* const whole = module.code->types().type_of(module.variables.at(symbol->address));
        const Type* const element = innermost_element(whole);
        if (element == nullptr || element->bytes == 0) return nullptr;
        // The compiler may have split or shrunk it.
        const bool fits = whole->bytes == symbol->size_bytes || flexible_array_of(*whole) ||
                          (whole->bytes == 0 && symbol->size_bytes % element->bytes == 0);
        return fits ? shared({element}, {}) : nullptr;
    }

    SharedType of_blocks(const ProfiledObject& object) {
        if (object.sizes.blocks == 0 || object.addresses.empty()) return nullptr;
        const ContainerHints hints = hints_for(object);
        if (const std::optional<Verdict> verdict = verdict_for(object)) return shared(*verdict, hints);
        return is_strings(object.addresses.front()) ? characters_ : nullptr;
    }

private:
    /// What is known of one call; each part is found when it is first needed.
    struct Call {
        ModuleCode* module = nullptr;
        std::uint64_t address = 0;
        std::uint32_t line = 0;
        LibraryCall library{.is_direct = false};
        std::optional<Evidence> evidence;
        /// Of the library's functions around it, up to the user's first.
        ContainerHints hints;
        bool has_users_code = false;
    };

    Call& call_at(const ModuleAddress& place) {
        const auto [known, is_new] = calls_.try_emplace(place);
        Call& call = known->second;
        if (!is_new) return call;
        bool has_library_code = false;
        for (const CodeFrame& frame : std::views::reverse(frames_at(place, names_))) {
            call.has_users_code = !frame.is_library;
            if (!frame.is_library && has_library_code) break;
            has_library_code |= frame.is_library;
            if (frame.is_library) call.hints.add(frame.function);
        }
        ModuleCode* const module = modules_[place.module].code.get();
        if (const auto address = module != nullptr ? module->elf().address_of(place.offset) : std::nullopt) {
            call.module = module;
            call.address = *address;
            call.line = frames_at(place, names_).back().line;
            call.library = library_call_at(*address, *module);
        }
        return call;
    }

    static const Evidence& evidence_of(Call& call) {
        if (call.evidence) return *call.evidence;
        Evidence& evidence = call.evidence.emplace();
        if (call.module != nullptr) evidence = follow_block(call.address, *call.module);
        // gcc often gives no location to a variable that `new[]` initializes.
        if (evidence.claims.empty() && evidence.allocator.starts_with("_Zna"))
            if (const Type* type = pointee_declared_on(call.line, call.address, *call.module))
                evidence.claims.push_back({type, 0, Claim::Source::callee});
        return evidence;
    }

    ContainerHints hints_for(const ProfiledObject& object) {
        ContainerHints hints;
        for (const ModuleAddress& place : object.addresses) {
            const Call& call = call_at(place);
            hints.has_equal_keys |= call.hints.has_equal_keys;
            hints.is_auxiliary |= call.hints.is_auxiliary;
            if (call.has_users_code) break;
        }
        return hints;
    }

    /// libstdc++ has its own copy of `std::string`'s code, which may also end by jumping to `operator new`.
    bool is_strings(const ModuleAddress& innermost) {
        Call& call = call_at(innermost);
        ContainerHints of_callee;
        of_callee.add(source_name(evidence_of(call).allocator));
        return of_callee.is_narrow_string || (call.hints.is_narrow_string && !call.has_users_code);
    }

    std::optional<Verdict> verdict_for(const ProfiledObject& object) {
        Evidence all;
        for (const ModuleAddress& place : object.addresses) {
            Call& call = call_at(place);
            const auto& [type, is_new, is_direct, is_rust, outer_type, continues] = call.library;
            const bool is_innermost = &place == &object.addresses.front();
            if (type != nullptr && !is_new && is_direct && (is_innermost || is_rust))
                return fits_array(object.sizes, type->bytes) ? std::optional{Verdict{outermost_type(object, call)}}
                                                             : std::nullopt;
            if (is_rust && is_direct) continue;
            if (is_rust) return std::nullopt;

            const Evidence& evidence = evidence_of(call);
            if (is_innermost) all.allocator = evidence.allocator;
            if (!evidence.vtable_class.empty()) all.vtable_class = evidence.vtable_class;
            all.is_kept_raw |= evidence.is_kept_raw;
            std::ranges::copy(evidence.claims, std::back_inserter(all.claims));
            // Without the code, there is no telling whether the user's allocator beneath keeps a pool.
            if (type != nullptr && (is_direct || !evidence.allocator.empty())) add_library_claims(call.library, all);
            if (type != nullptr || !evidence.is_returned) break;
        }
        // The C library fills and copies blocks without regard to their type.
        std::vector<ProfiledAccess> accesses;
        for (const ProfiledAccess& access : object.accesses)
            if (modules_.at(access.module).code) accesses.push_back(access);
        return verdict_on(all, object.sizes, accesses);
    }

    /// `innermost` may be in a function that the compiler has merged with its copy for another type.
    const Type* outermost_type(const ProfiledObject& object, const Call& innermost) {
        const LibraryCall* call = &innermost.library;
        for (const ModuleAddress& place : object.addresses | std::views::drop(1)) {
            if (!call->continues_in_caller) break;
            const LibraryCall& caller = call_at(place).library;
            if (caller.outer_type == nullptr || caller.outer_type->bytes != call->outer_type->bytes) break;
            call = &caller;
        }
        return call == &innermost.library ? call->type : call->outer_type;
    }

    static void add_library_claims(const LibraryCall& call, Evidence& evidence) {
        evidence.claims.push_back({call.type, 0, Claim::Source::library});
        if (call.is_new && call.type->kind == Type::Kind::record)
            evidence.claims.push_back({call.type, cookie_bytes_for(*call.type), Claim::Source::library});
    }

    SharedType shared(const Verdict& verdict, const ContainerHints& hints) {
        const auto [known, is_new] = described_.try_emplace({verdict.type, verdict.header_bytes, hints});
        if (std::optional<ElementType> element = is_new ? described_without_node(*verdict.type, hints) : std::nullopt) {
            element->header_bytes = verdict.header_bytes;
            known->second = std::make_shared<const ElementType>(std::move(*element));
        }
        return known->second;
    }

    const std::vector<TypedModule>& modules_;
    const std::vector<ModuleNames>& names_;
    std::map<ModuleAddress, Call> calls_;
    std::map<std::tuple<const Type*, std::uint64_t, ContainerHints>, SharedType> described_;
    SharedType characters_ =
        std::make_shared<const ElementType>(ElementType{.name = "char", .bytes = 1, .is_auxiliary = true});
};

}  // namespace

ObjectTypes types_of_objects(const Profile& profile, const std::vector<TypedModule>& modules,
                             const std::vector<ModuleNames>& names) {
    ObjectTyper typer{modules, names};
    ObjectTypes types;
    for (const ProfiledObject& object : profile.objects)
        if (object.kind == ObjectKind::global)
            types.push_back(typer.of_global(object.addresses.at(0)));
        else
            types.push_back(object.kind == ObjectKind::heap ? typer.of_blocks(object) : nullptr);
    return types;
}

}  // namespace countersign
