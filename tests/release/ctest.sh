#!/bin/bash
# The ways to check GoogleTest programs that racetape-ci(7) shows, with the text of that page.
# `make check-ctest` runs it. It needs CMake and GoogleTest.
# shellcheck source=tests/storage/replaying.sh
. "$(dirname "$0")/../storage/replaying.sh"
use_fake_driver
unset MAKEFLAGS MAKELEVEL MFLAGS
export PATH=${racetape%/*}:$PATH REPLAY=$replay SAMPLES=$tests/samples

# example PATTERN: the example in the page whose first line matches.
example() {
    sed -n "/$1/,/^\.Ed/p" "$tests/../man/racetape-ci.7" | sed '$d'
}

example '^#!\/bin\/sh' >checked.sh && chmod +x checked.sh
example '^#include <dlfcn.h>' >names.cpp
cat >solver_test.cpp <<'END'
#include <cstdlib>
#include <gtest/gtest.h>
TEST(Solver, Racy) { EXPECT_EQ(system("$REPLAY $SAMPLES/loop_carried_scalar.tape"), 0); }
TEST(Solver, Correct) { EXPECT_EQ(system("$REPLAY $SAMPLES/loop_carried_scalar.fixed.tape"), 0); }
END
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(solver CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(solver_test solver_test.cpp names.cpp)
target_link_libraries(solver_test GTest::gtest_main \${CMAKE_DL_LIBS})
$(example '^set_target_properties')
END
cmake --help-property TEST_LAUNCHER >/dev/null 2>&1 ||
    sed -i s/TEST_LAUNCHER/CROSSCOMPILING_EMULATOR/ CMakeLists.txt
expect 0 cmake -S . -B build
expect 0 cmake --build build

expect 8 ctest --test-dir build --output-junit junit.xml
has out 'Solver.Racy \.+\*\*\*Failed'
has out 'Solver.Correct \.+ +Passed'
has build/junit.xml 'error: race in shared memory'

# A replay runs in a process of its own, so this library passes each name on to it.
cc -shared -fPIC -xc - -o pass_on.so <<'END'
#include <stdlib.h>
void racetape_set_test(const char *name) { setenv("RACETAPE_CURRENT_TEST", name, 1); }
END
LD_PRELOAD=$scratch/pass_on.so expect 1 "$racetape" check -o kept -- build/solver_test
has out 'Solver.Racy'
expect 1 "$racetape" report kept/run.db --test Solver.Racy
expect 0 "$racetape" report kept/run.db --test Solver.Correct
