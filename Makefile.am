AM_CPPFLAGS = -include config.h -I$(srcdir)/include $(FORMAT_CFLAGS)
# -fPIC because the injected library links the same archives as the programs.
AM_CFLAGS = -std=c11 -pthread -fPIC -fno-semantic-interposition $(TUNING_CFLAGS) $(WERROR) \
	-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers

recorderdir = $(libdir)/racetape

noinst_LIBRARIES =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = LICENSE bootstrap
dist_doc_DATA = NEWS

distclean-local:
	rm -rf packages wheel

include support/Makemodule.am
include format/Makemodule.am
include analyzer/Makemodule.am
include recorder/Makemodule.am
include man/Makemodule.am
include completion/Makemodule.am
include debian/Makemodule.am
include python/Makemodule.am

# Tests start in this order, so the two folders with the longest ones come first.
include tests/Makemodule.am
include tests/unit/Makemodule.am
include tests/commands/Makemodule.am
include tests/explain/Makemodule.am
include tests/faults/Makemodule.am
include tests/fuzz/Makemodule.am
include tests/host/Makemodule.am
include tests/html/Makemodule.am
include tests/images/Makemodule.am
include tests/layers/Makemodule.am
include tests/library/Makemodule.am
include tests/probes/Makemodule.am
include tests/profile/Makemodule.am
include tests/ptx/Makemodule.am
include tests/pytest/Makemodule.am
include tests/recorder/Makemodule.am
include tests/release/Makemodule.am
include tests/released/Makemodule.am
include tests/selection/Makemodule.am
include tests/storage/Makemodule.am
include tests/support/Makemodule.am
