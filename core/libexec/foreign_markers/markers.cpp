// Stands in for LIKWID's marker API and PAPI's high-level one, and turns their regions into countersign's.
// It needs libc alone. The first marker loads the runtime, so a process that has none pays for little.

#include <countersign/countersign.h>
#include "runtime/session/session_setup.hpp"
#include "runtime/unseen.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// The aliases at the end need these functions' plain names.
extern "C" {

/// Fortran passes a string's length after all other arguments.
using FortranMarker = void (*)(const char* name, std::size_t length);

static pthread_once_t loaded = PTHREAD_ONCE_INIT;
static decltype(&countersign_do) mark = [](int, const void*) noexcept { return 0; };
static FortranMarker fortran_begin = [](const char*, std::size_t) {};
static FortranMarker fortran_end = [](const char*, std::size_t) {};

static void load_runtime() {
    const countersign::simulation::Paused paused;
    Dl_info self{};
    if (std::getenv(countersign::region_folder_variable) == nullptr || ::dladdr(&loaded, &self) == 0) return;
    // By its full path: where another library wraps dlopen, as sanitizers do, our run path is not searched.
    std::array<char, PATH_MAX> path{};
    const auto folder_bytes = static_cast<int>(::basename(self.dli_fname) - self.dli_fname);
    std::snprintf(path.data(), path.size(), "%.*s../../lib/" RUNTIME_LIBRARY, folder_bytes, self.dli_fname);
    const int error = errno;
    if (void* runtime = ::dlopen(path.data(), RTLD_NOW)) {
        mark = reinterpret_cast<decltype(mark)>(::dlsym(runtime, "countersign_do"));
        fortran_begin = reinterpret_cast<FortranMarker>(::dlsym(runtime, "countersign_region_begin_"));
        fortran_end = reinterpret_cast<FortranMarker>(::dlsym(runtime, "countersign_region_end_"));
    }
    errno = error;
}

// All three libraries return 0 for success. These end in a jump, so little of them falls inside a region.
int begin_region(const char* name) {
    ::pthread_once(&loaded, load_runtime);
    return mark(COUNTERSIGN_DO_BEGIN, name);
}

int end_region(const char* name) { return mark(COUNTERSIGN_DO_END, name); }

void begin_fortran_region(const char* name, int length) {
    ::pthread_once(&loaded, load_runtime);
    fortran_begin(name, length);
}

void end_fortran_region(const char* name, int length) { fortran_end(name, length); }

void do_nothing() {}
int succeed() { return 0; }
int succeed_for(const char* /*name*/) { return 0; }

// The counts go to countersign's report, so the program is told what LIKWID tells it when it is not measuring.
void get_no_region(const char* /*name*/, int* event_count, double* /*events*/, double* seconds, int* calls) {
    if (event_count != nullptr) *event_count = 0;
    if (seconds != nullptr) *seconds = 0;
    if (calls != nullptr) *calls = 0;
}

void begin_checked(const char* name, int* status, int length) {
    *status = 0;
    begin_fortran_region(name, length);
}

void end_checked(const char* name, int* status, int length) {
    end_fortran_region(name, length);
    *status = 0;
}

void succeed_checked(int* status) { *status = 0; }
void succeed_checked_for(const char* name, int* status) { *status = succeed_for(name); }

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`
#define STAND_IN(name, function) COUNTERSIGN_API decltype(function) name __attribute__((alias(#function)))

STAND_IN(likwid_markerInit, do_nothing);
STAND_IN(likwid_markerThreadInit, do_nothing);
STAND_IN(likwid_markerNextGroup, do_nothing);
STAND_IN(likwid_markerClose, do_nothing);
STAND_IN(likwid_markerRegisterRegion, succeed_for);
STAND_IN(likwid_markerResetRegion, succeed_for);
STAND_IN(likwid_markerWriteFile, succeed_for);
STAND_IN(likwid_markerStartRegion, begin_region);
STAND_IN(likwid_markerStopRegion, end_region);
STAND_IN(likwid_markerGetRegion, get_no_region);

STAND_IN(likwid_markerinit_, do_nothing);
STAND_IN(likwid_markerthreadinit_, do_nothing);
STAND_IN(likwid_markernextgroup_, do_nothing);
STAND_IN(likwid_markerclose_, do_nothing);
STAND_IN(likwid_markerregisterregion_, succeed_for);
STAND_IN(likwid_markerresetregion_, succeed_for);
STAND_IN(likwid_markerwritefile_, succeed_for);
STAND_IN(likwid_markerstartregion_, begin_fortran_region);
STAND_IN(likwid_markerstopregion_, end_fortran_region);
STAND_IN(likwid_markergetregion_, get_no_region);

STAND_IN(PAPI_hl_region_begin, begin_region);
STAND_IN(PAPI_hl_region_end, end_region);
STAND_IN(PAPI_hl_read, succeed_for);
STAND_IN(PAPI_hl_stop, succeed);

// PAPI has each of the spellings that Fortran compilers use.
#define FORTRAN_STAND_IN(lower, upper, function) \
    STAND_IN(lower, function);                   \
    STAND_IN(lower##_, function);                \
    STAND_IN(lower##__, function);               \
    STAND_IN(upper, function)

FORTRAN_STAND_IN(papif_hl_region_begin, PAPIF_HL_REGION_BEGIN, begin_checked);
FORTRAN_STAND_IN(papif_hl_region_end, PAPIF_HL_REGION_END, end_checked);
FORTRAN_STAND_IN(papif_hl_read, PAPIF_HL_READ, succeed_checked_for);
FORTRAN_STAND_IN(papif_hl_stop, PAPIF_HL_STOP, succeed_checked);

}  // extern "C"
