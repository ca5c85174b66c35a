# SPDX-License-Identifier: GPL-2.0-only
# slowpath-extra is slowpath with the probes of example/ and extra/, and no other change.
EXTRA := $(BUILD)/tests/probes
EXTRA_BPF := $(wildcard tests/probes/*/*.bpf.c)
EXTRA_SOURCES := $(filter-out $(EXTRA_BPF),$(wildcard tests/probes/*/*.c))

$(EXTRA)/typed/%.o: tests/probes/%.c Makefile
	mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) -MMD -MP -c -o $@ $<

$(EXTRA)/raw/%.o: tests/probes/%.c Makefile
	mkdir -p $(@D)
	$(CLANG) $(BPF_OPTIONS) -DWITHOUT_KERNEL_BTF -MMD -MP -c -o $@ $<

$(EXTRA)/typed.o: $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/typed/%.o) $(EXTRA_BPF:tests/probes/%.c=$(EXTRA)/typed/%.o)
$(EXTRA)/raw.o: $(BPF_SOURCES:bpf/%.c=$(BUILD)/bpf/raw/%.o) $(EXTRA_BPF:tests/probes/%.c=$(EXTRA)/raw/%.o)
$(EXTRA)/typed.o $(EXTRA)/raw.o:
	$(BPFTOOL) gen object $@ $^

$(EXTRA)/embedded.o: src/probes/embedded.c $(EXTRA)/typed.o $(EXTRA)/raw.o
	$(CC) $(C_OPTIONS) -UBPF_DIRECTORY -DBPF_DIRECTORY='"$(EXTRA)"' $(CFLAGS) -c -o $@ $<

# The record table, with one more row.
$(EXTRA)/record_table.o: src/record/table.c $(BUILD)/src/record/table.o tests/probes/example/records.h
	mkdir -p $(@D)
	sed 's/STAMP_RECORD_TYPES,/& \&tun_writes_type,/' $< | \
		$(CC) $(C_OPTIONS) $(CFLAGS) -include $(lastword $^) -c -o $@ -xc -

$(BUILD)/workloads/slowpath-extra: $(EXTRA_SOURCES:%.c=$(BUILD)/%.o) $(EXTRA)/embedded.o $(EXTRA)/record_table.o \
		$(filter-out %/probes/table.o %/record/table.o %/probes/embedded.o,$(OBJECTS))
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/workloads/tunwrite: tests/probes/tunwrite.c tests/workloads/workload.h
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CFLAGS) -o $@ $<

test-programs: $(BUILD)/workloads/slowpath-extra $(BUILD)/workloads/tunwrite

$(EXTRA_BPF:%.c=$(BUILD)/tidy/%): C_OPTIONS = $(BPF_OPTIONS)
