#pragma once

#include <cstddef>
#include <string_view>

// The runtime is all that runs inside a measured program. Every marker and every use of `Counters` enters through
// `countersign_do`, which outside `stat` returns after one comparison. Under `stat` the library has joined a session as
// it loaded (session/), and each thread opens a `CounterSource` for its plan at the first marker. A region (regions/)
// or a `Counters` object (counters/) is the difference of two snapshots, less the calibrated cost of taking them.

/// The faster model of thread-local storage: the other one calls the dynamic linker, which may allocate.
#define COUNTERSIGN_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] constinit thread_local

namespace countersign {

/// Set while the thread is inside a marker, so that one in a signal handler or in code that we call is ignored.
COUNTERSIGN_THREAD_LOCAL inline bool thread_is_busy = false;

/// In place of a name's length: it ends with a zero byte.
inline constexpr std::size_t c_string = std::string_view::npos;

/// What `countersign_do` leads to once the simulator is paused.
int do_marker(int action, const void* name, std::size_t name_bytes) noexcept;
int do_counters(int action, const void* counters) noexcept;

}  // namespace countersign
