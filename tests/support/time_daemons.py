# SPDX-License-Identifier: GPL-2.0-only
"""Shell text that starts Debian's time daemons in a guest, against a server whose time is known.

Each leaves its pid in NAME.pid in the shared directory. Call `stop_afterwards` first.
"""

import shlex

from support import daemons, live

SERVER = "192.0.2.2"


def stop(*names):
    files = " ".join(f"{name}.pid" for name in names)
    return f"""
        for file in {files}; do
            [ -s $file ] || continue
            pid=$(cat $file)
            kill $pid || true
            while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.05; done
            rm -f $file
        done
    """


def stop_afterwards(guest):
    """When the test ends, stop them all and then put the clock right."""
    live.restore_clock(guest)
    guest.afterwards(stop("*"))


def in_background(name, command):
    return f": >{name}.log; {command} </dev/null >>{name}.log 2>&1 & echo $! >{name}.pid\n"


def server(offset_ms=0, ppm=0, jump_ms=0):
    """True time is this far ahead of the clock, and gains this much. JUMP moves it on."""
    command = f"ip netns exec peer timeserver {offset_ms} {ppm} {jump_ms}"
    wait = "until grep -qs listening server.log; do sleep 0.05; done\n"
    return in_background("server", command) + wait


JUMP = "kill -USR1 $(cat server.pid)\n"


def chrony(program):
    return daemons.unpacked("chrony", program)


def chronyd(*directives, name="chronyd", options="", poll=-2, source=SERVER):
    """`poll` is the logarithm of the seconds between two questions to the server."""
    lines = [f"server {source} minpoll {poll} maxpoll {poll} iburst", "port 0", "cmdport 0"]
    lines += [f"bindcmdaddress /run/{name}/socket", f"pidfile /run/{name}-own.pid", *directives]
    program = chrony("usr/sbin/chronyd")
    command = f"{program} -d -u root {options} {shlex.join(lines)}"
    return f"mkdir -p -m 700 /run/{name}\n" + in_background(name, command)


def chronyc(command, name="chronyd"):
    return f"{chrony('usr/bin/chronyc')} -h /run/{name}/socket {command}\n"


def between_replies(jump):
    """From replies before and after a jump together, chronyd would infer any offset and rate."""
    resume = chronyc("-m 'reset sources' online")
    return f"({chronyc('offline')}sleep 0.5\n{jump}{resume}) >/dev/null\n"


def synchronised(name="chronyd", within=0.001):
    """Wait until chronyd has a source, and less than this many seconds left to correct."""
    return (
        f"until {chronyc(f'waitsync 1 {within}', name).strip()} &>/dev/null; do sleep 0.1; done\n"
    )


def logged(name, words, times=1):
    return f"until [ $(grep -c '{words}' {name}.log) -ge {times} ]; do sleep 0.1; done\n"


def timesyncd(source=SERVER):
    """It asks at once, and then every 16 s, which is its least."""
    library = daemons.unpacked("libsystemd-shared", "usr/lib/x86_64-linux-gnu/systemd")
    program = daemons.unpacked("systemd-timesyncd", "lib/systemd/systemd-timesyncd")
    settings = f"[Time]\nNTP={source}\nFallbackNTP=\nPollIntervalMinSec=16\nPollIntervalMaxSec=32\n"
    account = "systemd-timesync:x:997:997::/:/bin/false"
    return f"""
        mkdir -p /etc/systemd
        printf %s {shlex.quote(settings)} >/etc/systemd/timesyncd.conf
        grep -q ^systemd-timesync: /etc/passwd || echo {account} >>/etc/passwd
        rm -rf /var/lib/systemd/timesync
    """ + in_background("timesyncd", f"SYSTEMD_LOG_LEVEL=debug LD_LIBRARY_PATH={library} {program}")


def ntpd(*directives, source=SERVER):
    program = daemons.unpacked("ntpsec", "usr/sbin/ntpd")
    settings = "\n".join([f"server {source} iburst minpoll 0 maxpoll 0", *directives, ""])
    return f"printf %s {shlex.quote(settings)} >/run/ntp.conf\n" + in_background(
        "ntpd", f"{program} -n -g -c /run/ntp.conf"
    )


def phc2sys(options):
    program = daemons.unpacked("linuxptp", "usr/sbin/phc2sys")
    return in_background("phc2sys", f"{program} -m -q {options}")


def phc_ctl(commands):
    return f"{daemons.unpacked('linuxptp', 'usr/sbin/phc_ctl')} -q /dev/ptp0 -- {commands}\n"
