# SPDX-License-Identifier: GPL-2.0-only
# One program built in the many ways that callers are. Like Debian's, none has frame pointers.
CALLERS := $(BUILD)/callers
CALLER_FLAGS := -std=gnu11 $(WARNINGS) -D_GNU_SOURCE -I. -O2 -g -fomit-frame-pointer -pthread
CALLER_SOURCES := tests/vdso/callers/app.c tests/vdso/callers/stamp.c tests/vdso/callers/stamp.h
CALLER_PROGRAMS := $(addprefix $(CALLERS)/,libstamp.so app app-32 app-static app-fixed app-musl \
	app-cxx app-go app-go-stripped)

test-programs: $(CALLER_PROGRAMS)

$(CALLER_PROGRAMS): | $(CALLERS)
$(CALLERS):
	mkdir -p $@

$(CALLERS)/libstamp.so: $(CALLER_SOURCES)
	$(CC) $(CALLER_FLAGS) -shared -fPIC -Wl,--build-id -o $@ tests/vdso/callers/stamp.c

$(CALLERS)/app: $(CALLER_SOURCES) $(CALLERS)/libstamp.so
	$(CC) $(CALLER_FLAGS) -pie -fPIE -o $@ $< -L$(@D) -lstamp -Wl,-rpath,'$$ORIGIN'

$(CALLERS)/app-32: BUILD_WITH = $(CC) -m32
$(CALLERS)/app-static: BUILD_WITH = $(CC) -static -DSTATIC
$(CALLERS)/app-fixed: BUILD_WITH = $(CC) -no-pie -Wl,--build-id=none
$(CALLERS)/app-musl: BUILD_WITH = musl-gcc
$(addprefix $(CALLERS)/app-,32 static fixed musl): $(CALLER_SOURCES)
	$(BUILD_WITH) $(CALLER_FLAGS) -o $@ $(filter %.c,$^)

$(CALLERS)/app-cxx: tests/vdso/callers/app.cc
	$(CXX) -O2 -o $@ $<

$(CALLERS)/app-go: tests/vdso/callers/app.go
	CGO_ENABLED=0 GOCACHE=$(abspath $(CALLERS))/go-cache go build -o $@ $<

$(CALLERS)/app-go-stripped: $(CALLERS)/app-go
	strip -o $@ $<
