# SPDX-License-Identifier: GPL-2.0-only
WORKLOADS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/workloads/*.c)) $(BUILD)/workloads/with-veth
WORKLOADS32 := $(addprefix $(BUILD)/workloads/,clockreads32 clockset32 clocktry32 deadlines32 hidewrite32)
UNIT_TESTS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
PYTEST := tools/venv pytest -q

$(BUILD)/libslowpath.a: $(filter-out %/main.o,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/workload.h
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CFLAGS) -o $@ $(filter %.c %.a,$^) -Wl,--as-needed $(LDLIBS)

$(BUILD)/workloads/napiset: $(BUILD)/libslowpath.a

$(BUILD)/workloads/%32: tests/workloads/%.c tests/workloads/workload.h
	mkdir -p $(@D)
	$(CC) -m32 $(C_OPTIONS) $(CFLAGS) -o $@ $< -pthread

$(BUILD)/workloads/with-veth: tests/workloads/with-veth
	install -D $< $@

$(BUILD)/unit/%: tests/unit/%.c $(wildcard tests/unit/*.h) $(BUILD)/libslowpath.a
	mkdir -p $(@D)
	$(CC) $(C_OPTIONS) $(CFLAGS) -o $@ $< $(BUILD)/libslowpath.a $(LDLIBS) -lcmocka

include $(wildcard tests/*/*.mk tests/commands/*/*.mk)

workloads: all $(WORKLOADS)
test-programs: workloads $(WORKLOADS32) $(UNIT_TESTS)

# What the root-free tests run. The BPF objects would come out the same, so they are shared.
# As shared libraries, the two runtimes would not both obey log_path.
sanitized-programs: all ## build into build/sanitized, under ASan and UBSan
	mkdir -p $(BUILD)/sanitized
	ln -sfn ../bpf $(BUILD)/sanitized/bpf
	$(MAKE) BUILD=$(BUILD)/sanitized WERROR= CFLAGS='$(SANITIZE) -static-libasan -static-libubsan' \
		all $(patsubst $(BUILD)/%,$(BUILD)/sanitized/%,$(UNIT_TESTS) $(REPLAYS) $(BUILD)/workloads/faulty)

demo: ## install what is missing, build, and show the main job on this machine
	tools/deps build demo
	$(MAKE) $(PARALLEL) workloads
	tools/demo

test: THIN := --thin
test: test-all ## install what is missing, then lint and test on every kernel

test-all: ## the same, with the slowest tests, and each on every kernel that suits it
	MAKE='$(MAKE)' PARALLEL='$(PARALLEL)' DEEP=$(if $(THIN),,1) tests/run $(THIN) $(ARGS)

quick: ## unit and command-line tests, and live ones on this machine's kernel
	tools/deps build demo test
	$(MAKE) $(PARALLEL) test-programs
	$(PYTEST) tests --kernels native -m 'not slow' $(ARGS)

# Untracked files count, so that they are checked before they are committed.
tree = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1) 2>/dev/null))
C_FILES = $(call tree,'*.c' '*.h')
SCRIPTS = $(shell grep -lE '^#(!/.*[/ ](ba)?sh$$| shellcheck shell)' $(filter-out %.patch,$(call tree)))
# The analyzer spends most of its time in the few functions whose paths exhaust its budget. Its
# smaller standard budget halves lint's time, with the same checks. DEEP=1 gives the default one.
TIDY_STAMPS := $(BUILD)/tidy$(if $(DEEP),-deep)
TIDY_BUDGET := $(if $(DEEP),,-Xclang -analyzer-config -Xclang max-nodes=75000)
TIDIED := $(patsubst %.c,$(TIDY_STAMPS)/%,$(call tree,'*.c'))
TIDY = $(call llvm,clang-tidy) --quiet

$(TIDY_STAMPS)/%: %.c $(call tree,'*.h') .clang-tidy
	mkdir -p $(@D)
	$(TIDY) $< -- $(if $(filter bpf/%,$<),$(BPF_OPTIONS),$(C_OPTIONS)) $(TIDY_BUDGET) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	touch $@

lint: $(TIDIED) ## clang-format, clang-tidy, ruff, mypy and shellcheck
	$(call llvm,clang-format) --dry-run --Werror $(C_FILES)
	tools/venv ruff check --quiet .
	tools/venv ruff format --quiet --check .
	tools/venv mypy --no-error-summary $(call tree,'tools/*.py')
	shellcheck --external-sources $(SCRIPTS)

format: ## reformat the C and Python files
	$(call llvm,clang-format) -i $(C_FILES)
	tools/venv ruff format --quiet .

.PHONY: workloads test-programs sanitized-programs demo test test-all quick lint format
