# SPDX-License-Identifier: GPL-2.0-only
soak: ## run the loads of docs/measurements.md at full size, here and in a guest
	tools/deps build demo lab test kernel
	$(MAKE) $(PARALLEL) workloads
	$(PYTEST) tests/probes/soak.py $(ARGS)

.PHONY: soak
