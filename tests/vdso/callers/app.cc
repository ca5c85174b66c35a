// SPDX-License-Identifier: GPL-2.0-only
#include <ctime>

namespace metrics
{
template <typename Unit> struct Timer {
	__attribute__((noipa)) Unit elapsed(const char *) const
	{
		timespec now;

		return clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) ? 0 : now.tv_nsec;
	}
};
}

int main()
{
	return metrics::Timer<long>().elapsed("") < 0;
}
