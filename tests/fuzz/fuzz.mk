# SPDX-License-Identifier: GPL-2.0-only
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
REPLAYS := $(FUZZ_TARGETS:%=$(BUILD)/replay-%)

wrap = $(foreach name,$(1),-Wl,--wrap=$(name))
%-netlink: WRAPPED := genl_connect genl_ctrl_resolve nl_send_auto nla_get_u32
%-procfs: WRAPPED := fopen

$(BUILD)/fuzz-%: tests/fuzz/%.c tests/fuzz/fuzz.h $(BUILD)/libslowpath.a
	$(CC) $(C_OPTIONS) $(CFLAGS) -fsanitize=fuzzer -o $@ $< $(BUILD)/libslowpath.a \
		$(call wrap,$(WRAPPED)) $(LDLIBS)

$(BUILD)/replay-%: tests/fuzz/%.c tests/fuzz/replay/main.c tests/fuzz/fuzz.h $(BUILD)/libslowpath.a
	$(CC) $(C_OPTIONS) $(CFLAGS) -fsanitize=leak -o $@ $(filter %.c %.a,$^) \
		$(call wrap,$(WRAPPED)) $(LDLIBS)

test-programs: $(REPLAYS)

fuzz: all ## fuzz each reader of outside input for FUZZ_SECONDS, under ASan and UBSan
	tools/deps build fuzz
	$(MAKE) $(PARALLEL) BUILD=$(BUILD)/fuzz CC='$(CLANG)' WERROR= \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

.PHONY: fuzz
