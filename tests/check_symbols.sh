#!/usr/bin/env bash
# Usage: check_symbols.sh INSTRUCTION_SET OBJECT...
# Fails if an object offers the linker a function outside the instruction set's namespace. Such a
# copy of an inline function could end up running on a processor without those instructions.
set -euo pipefail
symbols=$(nm --demangle --defined-only --extern-only "${@:2}")
grep -q "::$1::find_kernel" <<<"$symbols"
# nm leaves some of Clang's names mangled, with each namespace after its length.
! grep -E ' [TW] ' <<<"$symbols" | grep -v -e "::$1::" -e "4host${#1}$1" -e __clang_call_terminate
