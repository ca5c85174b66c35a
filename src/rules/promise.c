// SPDX-License-Identifier: GPL-2.0-only
#include "rules/promise.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"

static void keep_first(struct promise_trial **slot, const struct record *record)
{
	if (!*slot)
		record_keep(slot, record);
}

static bool below(const struct promise_trial *trial)
{
	return trial->min.known && trial->value.value < trial->min.value;
}

void promise_observe(struct promise *promise, const char *rule, const struct record *record)
{
	const struct promise_trial *trial = RECORD_AS(promise_trial, record);

	if (!trial || strcmp(trial->rule, rule) != 0)
		return;
	if (trial->inapplicable) {
		keep_first(&promise->inapplicable, record);
	} else if (!trial->value.known || (!trial->min.known && !trial->max.known)) {
		keep_first(&promise->unmeasured, record);
	} else if (below(trial) || (trial->max.known && trial->value.value > trial->max.value)) {
		keep_first(&promise->broken, record);
		promise->trials_broken++;
	} else {
		promise->trials_kept++;
	}
}

void note_once(char **sentence, const char *format, ...)
{
	va_list args;

	if (*sentence)
		return;
	va_start(args, format);
	*sentence = xvasprintf(format, args);
	va_end(args);
}

static struct text64 show_value(const struct promise_trial *trial, int64_t value)
{
	return same_text(trial->unit, "ns") ? show_duration(value) : show_count(value);
}

static void explain_failure(const struct promise *promise, struct finding *finding)
{
	const struct promise_trial *trial = promise->broken;

	if (trial) {
		int64_t bound = below(trial) ? trial->min.value : trial->max.value;

		append(&finding->reason,
		       "%s of %s broke the promise. The first measured %s: %s, where %s %s is promised.",
		       show_count(promise->trials_broken).text,
		       show_counted(promise->trials_broken + promise->trials_kept, "trial").text,
		       trial->trial, show_value(trial, trial->value.value).text,
		       below(trial) ? "at least" : "at most", show_value(trial, bound).text);
	}
	if (promise->breach)
		append(&finding->reason, "%s%s", trial ? " " : "", promise->breach);
	append(&finding->remedy,
	       "The kernel is at fault, not the application. Keep the evidence with slowpath verify -o FILE, report it to the kernel's vendor, and use a kernel that passes.");
}

static struct finding *weigh(struct promise *promise, struct evaluation *evaluation)
{
	struct finding *finding = add_finding(evaluation, RESULT_PASS, "kernel");

	if (promise->broken || promise->breach) {
		finding->result = RESULT_FAIL;
		explain_failure(promise, finding);
	} else if (promise->unmeasured) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, "Could not measure %s: %s.", promise->unmeasured->trial,
		       promise->unmeasured->unmeasured
			       ? promise->unmeasured->unmeasured
			       : "its value or its bounds were not recorded");
		append(&finding->remedy, "%s",
		       promise->unmeasured->remedy
			       ?: "Run slowpath verify again, as root, while the CPUs have time to spare.");
	} else if (promise->trials_kept) {
		append(&finding->reason, "The kernel kept this promise in %s: %s.",
		       show_counted(promise->trials_kept, "trial").text, finding->rule->help);
	} else if (promise->doubt) {
		finding->result = RESULT_UNKNOWN;
		append(&finding->reason, "%s", promise->doubt);
		append(&finding->remedy,
		       "To find out, run slowpath verify while the CPUs have time to spare.");
	} else if (promise->times_kept) {
		append(&finding->reason, "The kernel kept this promise in the %s seen: %s.",
		       show_counted(promise->times_kept, "case").text, finding->rule->help);
	} else if (promise->inapplicable) {
		finding->result = RESULT_SKIP;
		append(&finding->reason, "Not tried: %s.", promise->inapplicable->inapplicable);
	} else {
		finding->result = RESULT_SKIP;
		append(&finding->reason,
		       "Nothing in this run tested this promise of the kernel's; slowpath verify does.");
	}
	add_evidence(finding, "trials_kept", NUM(promise->trials_kept));
	add_evidence(finding, "trials_broken", NUM(promise->trials_broken));
	add_evidence(finding, "sightings", NUM(promise->times_kept));
	return finding;
}

void promise_evaluate(void *promise, struct evaluation *evaluation)
{
	weigh(promise, evaluation);
}

void promise_evaluate_lossy(struct promise *promise, struct evaluation *evaluation,
			    const char *signal)
{
	struct finding *finding = weigh(promise, evaluation);
	int64_t lost = evaluation_lost(evaluation, signal);

	/* That many breaches would have cost it the pass. */
	if (finding->result == RESULT_PASS && !promise->trials_kept &&
	    lost > promise->times_kept / 10)
		doubt_finding(finding, lost);
}

void promise_release(void *state)
{
	struct promise *promise = state;

	record_free(promise->broken);
	record_free(promise->unmeasured);
	record_free(promise->inapplicable);
	free(promise->breach);
	free(promise->doubt);
}
