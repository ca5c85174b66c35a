# SPDX-License-Identifier: GPL-2.0-only
$(BUILD)/bench/%: tools/bench/%.c tests/workloads/workload.h
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CFLAGS) -o $@ $(filter %.c %.a,$^) -Wl,--as-needed $(LDLIBS)

# Static, so that an exec is the kernel's work and not the dynamic linker's.
$(BUILD)/bench/syscost: LDLIBS = -static
$(BUILD)/bench/floor: $(BUILD)/libslowpath.a

bench-programs:
	tools/deps build demo lab bench
	$(MAKE) $(PARALLEL) workloads $(BUILD)/workloads/asking $(BUILD)/bench/syscost $(BUILD)/bench/floor

bench: bench-native bench-serve bench-guest ## print the overhead tables of docs/measurements.md

bench-native: bench-programs ## only those timed on this machine, which should be idle
	for measure in startup paired throughput; do tools/bench/overhead $$measure || exit; done
	tools/bench/reading

bench-guest: bench-programs ## only those counted in guests
	for measure in peers sustained guard memcached preemption; do tools/bench/overhead $$measure || exit; done

.PHONY: bench-programs bench bench-native bench-guest
