# A Debian host whose time chronyd keeps. Load it with slowpath guard --policy, at first with --audit.
version: 1
guard:
  step_by: [/usr/sbin/chronyd]
  steer_by: [chrony.service]
  switch_by: []  # nobody may change the clocksource
