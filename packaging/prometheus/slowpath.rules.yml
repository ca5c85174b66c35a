# SPDX-License-Identifier: GPL-2.0-only
# Thresholds belong in the policy file, which judges on the host. These alert on its verdicts.
groups:
  - name: slowpath
    rules:
      # A verdict already covers a window, and one clock step is worth knowing of, so there is no wait.
      - alert: SlowpathRuleFailing
        expr: slowpath_rule_verdict{result="fail", severity="error"} == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.rule }} fails on {{ $labels.instance }}"
          description: "The reason and the remedy are at http://{{ $labels.instance }}/verdicts and in the log."

      - alert: SlowpathRuleWarning
        expr: slowpath_rule_verdict{result="fail", severity="warning"} == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.rule }} gives a warning on {{ $labels.instance }}"
          description: "The reason and the remedy are at http://{{ $labels.instance }}/verdicts and in the log."

      - alert: SlowpathRuleUnknown
        expr: slowpath_rule_verdict{result="unknown", severity="error"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.rule }} cannot be judged on {{ $labels.instance }}"
          description: "A failure could go unseen. The cause is at http://{{ $labels.instance }}/verdicts."

      # increase() would miss the event that creates a series.
      - alert: SlowpathClocksourceChanged
        expr: |
          sum by (job, instance) (slowpath_clocksource_changes_total)
          > sum by (job, instance) (slowpath_clocksource_changes_total offset 15m)
        labels:
          severity: warning
        annotations:
          summary: "The clocksource changed on {{ $labels.instance }}"
          description: "The labels of slowpath_clocksource_changes_total say from what, to what and why."

      - alert: SlowpathDown
        expr: up{job="slowpath"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "slowpath does not answer on {{ $labels.instance }}"
          description: "No rule is being judged there. Read its log."

      - alert: SlowpathProbeMissing
        expr: slowpath_probe_attached == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.probe }}.{{ $labels.signal }} is not attached on {{ $labels.instance }}"
          description: "Run slowpath doctor there to see what the kernel refuses."

      - alert: SlowpathLosingEvents
        expr: sum by (job, instance, cause) (rate(slowpath_events_lost_total[5m])) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "slowpath is losing events on {{ $labels.instance }} ({{ $labels.cause }})"
          description: "Its counts are too low. Use fewer probes, or narrow them with --cgroup or --comm."

      - alert: SlowpathPolicyNotReloaded
        expr: slowpath_policy_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An older policy is in force on {{ $labels.instance }}"
          description: "The log names the mistake. Correct the file and send SIGHUP again."

      - alert: SlowpathSeriesOverflow
        expr: increase(slowpath_overflowed_records_total[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "slowpath has no room for new series on {{ $labels.instance }}"
          description: "Totals and verdicts stay right, but small new names share one series until others fall idle."

      - alert: SlowpathFlightRecordingFailed
        expr: increase(slowpath_flight_recordings_total{result="failed"}[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A flight recording was lost on {{ $labels.instance }}"
          description: "The log says why. Check the free space under --flight-dir."

      - alert: SlowpathCostly
        expr: rate(slowpath_cpu_seconds_total[5m]) > 0.05
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "slowpath takes over 5% of a core on {{ $labels.instance }}"
          description: "Raise --interval, shorten --window, or use fewer probes."
