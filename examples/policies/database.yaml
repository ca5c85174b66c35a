# A database host: clock reads stay in user space, and only chrony moves the clock.
version: 1
rules:
  - rule: clocksource-allowed
    allowed: [tsc, kvm-clock]
  - rule: vdso-fallbacks
    comm: postgres
    max_per_second: 100  # for all of its backends together
  # Other processes are worth a look, but stop no deploy.
  - rule: vdso-fallbacks
    severity: warn
  - rule: time-sync
    max_error: 1s
  - rule: clock-steps
    max_step: 10ms
    allowed: [chronyd]
  - rule: clock-steering
    allowed: [chronyd]
