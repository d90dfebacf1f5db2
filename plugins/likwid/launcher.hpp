#pragma once

namespace countersign::likwid {

/// Programs the counters, leaves them to a keeper process, and becomes the program: so the program has the process id,
/// signals and exit status that it would have had, and no LIKWID in it. Returns only if that fails.
///
/// On the report socket the keeper sends its pid, and the time at which the program began or why it did not. Once the
/// plugin hangs up, it clears the counters, sends the totals and exits. It is a child of the plugin's process, which
/// must reap it.
int launch(const char* folder, const char* executable, char** arguments);

}  // namespace countersign::likwid
