# SPDX-License-Identifier: GPL-2.0-only
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/slowpath
UNITDIR ?= $(PREFIX)/lib/systemd/system
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions

UNITS := slowpath.service slowpath-guard.service

files_in = $(sort $(shell find $(1) -type f 2>/dev/null))
under = $(foreach file,$(3),$(file):$(2)/$(patsubst $(1)/%,%,$(file)))

# Each is SOURCE:DESTINATION. The manual keeps the tree's layout, so that its links work.
DATA_FILES = include/slowpath/tsc.h:$(INCLUDEDIR)/slowpath/tsc.h \
	packaging/completion/slowpath.bash:$(BASHDIR)/slowpath \
	packaging/completion/slowpath.zsh:$(ZSHDIR)/_slowpath \
	$(call under,.,$(DOCDIR),README.md CHANGELOG.md SECURITY.md $(wildcard CONTRIBUTING.md) \
		$(call files_in,docs examples)) \
	$(call under,packaging,$(DATADIR)/slowpath,packaging/kubernetes/daemonset.yaml \
		$(call files_in,packaging/prometheus packaging/grafana))

# Nothing is written to the build, where root's files would be in its owner's way.
install: all ## install under DESTDIR and PREFIX, by default /usr/local
	install -D -m 755 $(BUILD)/slowpath "$(DESTDIR)$(BINDIR)/slowpath"
	for pair in $(DATA_FILES); do \
		install -D -m 644 "$${pair%%:*}" "$(DESTDIR)$${pair#*:}" || exit; \
	done
	for unit in $(UNITS); do \
		sed 's|@BINDIR@|$(BINDIR)|' packaging/systemd/$$unit | \
			install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" || exit; \
	done
	packaging/man/generate $(BUILD)/slowpath "$(DESTDIR)$(MANDIR)" $(DOCDIR)

uninstall: ## remove what install put there
	rm -f "$(DESTDIR)$(BINDIR)/slowpath" $(UNITS:%="$(DESTDIR)$(UNITDIR)/%") \
		"$(DESTDIR)$(MANDIR)"/man1/slowpath.1 "$(DESTDIR)$(MANDIR)"/man[15]/slowpath-*.[15]
	for pair in $(DATA_FILES); do rm -f "$(DESTDIR)$${pair#*:}" || exit; done
	for own in $(INCLUDEDIR)/slowpath $(DOCDIR) $(DATADIR)/slowpath; do \
		[ ! -d "$(DESTDIR)$$own" ] || find "$(DESTDIR)$$own" -type d -empty -delete || exit; \
	done

.PHONY: install uninstall
