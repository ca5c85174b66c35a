// SPDX-License-Identifier: GPL-2.0-only

// Reads the clock directly, and then through the runtime, which calls the vDSO on another stack.
package main

import (
	"syscall"
	"time"
	"unsafe"
)

//go:noinline
func stampDirectly() int64 {
	var now syscall.Timespec
	const monotonicRaw = 4
	syscall.Syscall(syscall.SYS_CLOCK_GETTIME, monotonicRaw, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nsec
}

//go:noinline
func stampThroughRuntime() int64 {
	return time.Now().UnixNano()
}

func main() {
	for i := 0; i < 500; i++ {
		stampDirectly()
		stampThroughRuntime()
	}
}
