#pragma once

// Valgrind's public interface for tools, which is written in C.

extern "C" {
#include <pub_tool_basics.h>
}
// This one has a template for C++, and needs the one above.
#include <pub_tool_vki.h>
extern "C" {
#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
}
