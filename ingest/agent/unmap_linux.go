package agent

import (
	"os"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// cleanMapping matches a read-only part of a file that has no changed page, and gives its addresses.
var cleanMapping = regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) r-[x-]p .* /.*\n(?:[B-Z].*\n)*Anonymous: +0 kB`)

var uncached sync.Once

// unmapProgram lets go of the program's own pages; those that are still needed come back as they are touched.
// In the whole tacho most were read once, to set up the commands that an agent never runs.
func unmapProgram() {
	var ranges [][2]uintptr
	mappings, _ := os.ReadFile("/proc/self/smaps")
	for _, found := range cleanMapping.FindAllSubmatch(mappings, -1) {
		from, _ := strconv.ParseUint(string(found[1]), 16, 64)
		to, _ := strconv.ParseUint(string(found[2]), 16, 64)
		ranges = append(ranges, [2]uintptr{uintptr(from), uintptr(to - from)})
	}
	advise := func(advice uintptr) {
		for _, r := range ranges {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, r[0], r[1], advice)
		}
	}
	// The file is cached in blocks of up to 2 MiB, which one touch brings back whole. Those are
	// dropped, unless another process has them mapped, and from then on it is read by the page.
	uncached.Do(func() {
		if program, err := unix.Open("/proc/self/exe", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			advise(unix.MADV_RANDOM)
			advise(unix.MADV_DONTNEED)
			_ = unix.Fadvise(program, 0, 0, unix.FADV_DONTNEED)
			_ = unix.Close(program)
		}
	})
	advise(unix.MADV_DONTNEED)
}
