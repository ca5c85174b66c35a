// SPDX-License-Identifier: GPL-2.0-only
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** ThreadTime cpu|elapsed SECONDS: read a clock until the thread has used that much CPU time. */
public class ThreadTime {
    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long until = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[1]) * 1_000_000_000L;
        int between = arguments[0].equals("cpu") ? 0 : 1_000_000;

        while (threads.getCurrentThreadCpuTime() < until)
            for (int i = 0; i < between; i++)
                System.nanoTime();
    }
}
