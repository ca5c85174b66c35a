# SPDX-License-Identifier: GPL-2.0-only
lint: layers

layers: ## check that no include goes up the layers
	tools/venv python tools/lint/layers.py $(filter src/% bpf/%,$(C_FILES))

.PHONY: layers
