# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0
BUILD := build

# Debian gives LLVM's programs a version suffix.
llvm = $(firstword $(foreach name,$(1)-19 $(1),$(shell command -v $(name))) $(1))
CLANG ?= $(call llvm,clang)
BPFTOOL ?= $(firstword $(shell PATH=$$PATH:/usr/sbin command -v bpftool) bpftool)

LIBRARIES := libbpf libcap libdw libelf libevent_core libevent_extra json-c libnl-genl-3.0 \
	libnl-route-3.0 libzstd ncursesw yaml-0.1 zlib
# WERROR= is for a compiler that warns of more than those that are tested.
WERROR ?= -Werror
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow $(WERROR)
CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
LDFLAGS ?= -Wl,-z,relro,-z,now
C_OPTIONS = -std=gnu11 $(WARNINGS) -D_GNU_SOURCE -Isrc -I. -Iinclude \
	-DSLOWPATH_VERSION='"$(VERSION)"' -DBPF_DIRECTORY='"$(BUILD)/bpf"' \
	$(shell pkg-config --silence-errors --cflags $(LIBRARIES))
link_with = $(shell pkg-config --silence-errors --libs $(1) $(LIBRARIES)) -liberty -lm -pthread
LDLIBS = $(call link_with)
BPF_OPTIONS = -target bpf -mcpu=v3 -O2 -g $(WARNINGS) -D__TARGET_ARCH_x86 -I. \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

SOURCES := $(shell find src -name '*.c' | sort)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# The guard is an object of its own, so that no command that traces can enforce anything.
BPF_SOURCES := $(filter-out bpf/guard.bpf.c,$(wildcard bpf/*.bpf.c))

ifndef V
MAKEFLAGS += --silent
endif
MAKEFLAGS += --no-print-directory
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
.DELETE_ON_ERROR:

all: $(BUILD)/slowpath ## build build/slowpath

$(BUILD)/slowpath: $(OBJECTS)
	echo "  LINK  $@"
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c Makefile
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/src/probes/embedded.o: $(BUILD)/bpf/typed.o $(BUILD)/bpf/raw.o
$(BUILD)/src/commands/guard/object.o: $(BUILD)/bpf/guard.o

$(BUILD)/bpf/typed.o: $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/typed/%.o)
$(BUILD)/bpf/raw.o: $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/raw/%.o)
$(BUILD)/bpf/guard.o: $(BUILD)/bpf/typed/guard.bpf.o $(BUILD)/bpf/typed/placing.bpf.o
$(BUILD)/bpf/typed.o $(BUILD)/bpf/raw.o $(BUILD)/bpf/guard.o:
	$(BPFTOOL) gen object $@ $^

$(BUILD)/bpf/typed/%.o: bpf/%.c Makefile
	mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) -MMD -MP -c -o $@ $<

$(BUILD)/bpf/raw/%.o: bpf/%.c Makefile
	mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) -DWITHOUT_KERNEL_BTF -MMD -MP -c -o $@ $<

deps: ## install what building needs
	tools/deps build

clean: ## remove the build; downloads and kernels stay in the cache
	rm -rf $(BUILD)

help: ## list these targets
	sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 18

.PHONY: all deps clean help

include tests/tests.mk
include $(wildcard tools/*/*.mk packaging/*.mk)
-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
