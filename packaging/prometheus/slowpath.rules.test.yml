# SPDX-License-Identifier: GPL-2.0-only
# promtool test rules slowpath.rules.test.yml
rule_files:
  - slowpath.rules.yml

tests:
  - name: a failure alerts at once, and a warning does not page
    interval: 1m
    input_series:
      - series: 'slowpath_rule_verdict{job="slowpath", instance="a", rule="clock-steps", severity="error", result="fail"}'
        values: "0 0 1 1 0"
      - series: 'slowpath_rule_verdict{job="slowpath", instance="b", rule="clock-steps", severity="warning", result="fail"}'
        values: "1x4"
      - series: 'slowpath_rule_verdict{job="slowpath", instance="b", rule="clock-steps", severity="error", result="pass"}'
        values: "1x4"
    alert_rule_test:
      - {eval_time: 1m, alertname: SlowpathRuleFailing}
      - {eval_time: 4m, alertname: SlowpathRuleFailing}
      - eval_time: 2m
        alertname: SlowpathRuleFailing
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, rule: clock-steps, result: fail, severity: critical}
            exp_annotations:
              summary: "clock-steps fails on a"
              description: "The reason and the remedy are at http://a/verdicts and in the log."

  - name: a warning alerts as one
    interval: 1m
    input_series:
      - series: 'slowpath_rule_verdict{job="slowpath", instance="a", rule="clock-steps", severity="warning", result="fail"}'
        values: "0 1"
      - series: 'slowpath_rule_verdict{job="slowpath", instance="b", rule="clock-steps", severity="error", result="fail"}'
        values: "1 1"
    alert_rule_test:
      - {eval_time: 0m, alertname: SlowpathRuleWarning}
      - eval_time: 1m
        alertname: SlowpathRuleWarning
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, rule: clock-steps, result: fail, severity: warning}
            exp_annotations:
              summary: "clock-steps gives a warning on a"
              description: "The reason and the remedy are at http://a/verdicts and in the log."

  - name: unknown alerts only when it lasts
    interval: 1m
    input_series:
      - series: 'slowpath_rule_verdict{job="slowpath", instance="a", rule="vdso-fallbacks", severity="error", result="unknown"}'
        values: "1x40"
      - series: 'slowpath_rule_verdict{job="slowpath", instance="b", rule="vdso-fallbacks", severity="error", result="unknown"}'
        values: "1x10 0 1x30"
    alert_rule_test:
      - {eval_time: 29m, alertname: SlowpathRuleUnknown}
      - eval_time: 31m
        alertname: SlowpathRuleUnknown
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, rule: vdso-fallbacks, result: unknown, severity: warning}
            exp_annotations:
              summary: "vdso-fallbacks cannot be judged on a"
              description: "A failure could go unseen. The cause is at http://a/verdicts."

  - name: the first switch is seen, though it creates its series
    interval: 1m
    input_series:
      - series: 'slowpath_clocksource_changes_total{job="slowpath", instance="a", overflow="true"}'
        values: "0x50"
      - series: 'slowpath_clocksource_changes_total{job="slowpath", instance="a", from="tsc", to="hpet", cause="watchdog"}'
        values: "_x20 1x30"
    alert_rule_test:
      - {eval_time: 19m, alertname: SlowpathClocksourceChanged}
      - {eval_time: 40m, alertname: SlowpathClocksourceChanged}
      - eval_time: 21m
        alertname: SlowpathClocksourceChanged
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, severity: warning}
            exp_annotations:
              summary: "The clocksource changed on a"
              description: "The labels of slowpath_clocksource_changes_total say from what, to what and why."

  - name: a restart is not an outage
    interval: 1m
    input_series:
      - series: 'up{job="slowpath", instance="a"}'
        values: "1 0x10"
      - series: 'up{job="slowpath", instance="b"}'
        values: "1x5 0 0 1"
    alert_rule_test:
      - {eval_time: 4m, alertname: SlowpathDown}
      - eval_time: 7m
        alertname: SlowpathDown
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, severity: warning}
            exp_annotations:
              summary: "slowpath does not answer on a"
              description: "No rule is being judged there. Read its log."

  - name: a missing signal is named
    interval: 1m
    input_series:
      - series: 'slowpath_probe_attached{job="slowpath", instance="a", probe="napi", signal="polls", mechanism="missing"}'
        values: "0x10"
      - series: 'slowpath_probe_attached{job="slowpath", instance="a", probe="vdso", signal="calls", mechanism="fentry"}'
        values: "1x10"
    alert_rule_test:
      - {eval_time: 4m, alertname: SlowpathProbeMissing}
      - eval_time: 6m
        alertname: SlowpathProbeMissing
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, probe: napi, signal: polls, mechanism: missing, severity: warning}
            exp_annotations:
              summary: "napi.polls is not attached on a"
              description: "Run slowpath doctor there to see what the kernel refuses."

  - name: a trickle of losses is left alone
    interval: 1m
    input_series:
      - series: 'slowpath_events_lost_total{job="slowpath", instance="a", signals="vdso", cause="map_full"}'
        values: "0+60000x30"
      - series: 'slowpath_events_lost_total{job="slowpath", instance="b", signals="vdso.calls", cause="preempted"}'
        values: "0+60x30"
    alert_rule_test:
      - {eval_time: 10m, alertname: SlowpathLosingEvents}
      - eval_time: 25m
        alertname: SlowpathLosingEvents
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, cause: map_full, severity: warning}
            exp_annotations:
              summary: "slowpath is losing events on a (map_full)"
              description: "Its counts are too low. Use fewer probes, or narrow them with --cgroup or --comm."

  - name: a refused policy alerts until it is mended
    interval: 1m
    input_series:
      - series: 'slowpath_policy_last_reload_successful{job="slowpath", instance="a"}'
        values: "1 0x8 1"
    alert_rule_test:
      - {eval_time: 3m, alertname: SlowpathPolicyNotReloaded}
      - {eval_time: 10m, alertname: SlowpathPolicyNotReloaded}
      - eval_time: 8m
        alertname: SlowpathPolicyNotReloaded
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, severity: warning}
            exp_annotations:
              summary: "An older policy is in force on a"
              description: "The log names the mistake. Correct the file and send SIGHUP again."

  - name: overflow alerts while it goes on
    interval: 1m
    input_series:
      - series: 'slowpath_overflowed_records_total{job="slowpath", instance="a"}'
        values: "0x5 7x30"
    alert_rule_test:
      - {eval_time: 5m, alertname: SlowpathSeriesOverflow}
      - {eval_time: 30m, alertname: SlowpathSeriesOverflow}
      - eval_time: 7m
        alertname: SlowpathSeriesOverflow
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, severity: info}
            exp_annotations:
              summary: "slowpath has no room for new series on a"
              description: "Totals and verdicts stay right, but small new names share one series until others fall idle."

  - name: only a failed recording alerts
    interval: 1m
    input_series:
      - series: 'slowpath_flight_recordings_total{job="slowpath", instance="a", result="failed"}'
        values: "0x5 1x5"
      - series: 'slowpath_flight_recordings_total{job="slowpath", instance="a", result="written"}'
        values: "0+1x10"
    alert_rule_test:
      - {eval_time: 5m, alertname: SlowpathFlightRecordingFailed}
      - eval_time: 7m
        alertname: SlowpathFlightRecordingFailed
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, result: failed, severity: warning}
            exp_annotations:
              summary: "A flight recording was lost on a"
              description: "The log says why. Check the free space under --flight-dir."

  - name: a tenth of a core is too much, and a thousandth is not
    interval: 1m
    input_series:
      - series: 'slowpath_cpu_seconds_total{job="slowpath", instance="a"}'
        values: "0+6x30"
      - series: 'slowpath_cpu_seconds_total{job="slowpath", instance="b"}'
        values: "0+0.06x30"
    alert_rule_test:
      - {eval_time: 10m, alertname: SlowpathCostly}
      - eval_time: 25m
        alertname: SlowpathCostly
        exp_alerts:
          - exp_labels: {job: slowpath, instance: a, severity: info}
            exp_annotations:
              summary: "slowpath takes over 5% of a core on a"
              description: "Raise --interval, shorten --window, or use fewer probes."
