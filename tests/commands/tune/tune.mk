# SPDX-License-Identifier: GPL-2.0-only
$(BUILD)/workloads/%: tests/commands/tune/%.c tests/workloads/workload.h
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CFLAGS) -o $@ $<

test-programs: $(patsubst tests/commands/tune/%.c,$(BUILD)/workloads/%,$(wildcard tests/commands/tune/*.c))
