package shrink

import (
	"os"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"
)

// cleanMapping matches a read-only part of a file that has no changed page, and gives its addresses.
var cleanMapping = regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) r-[x-]p .* /.*\n(?:[B-Z].*\n)*Anonymous: +0 kB`)

// UnmapProgram lets go of the program's own pages; those that are still needed come back as they are touched.
// Most were read once, to set up commands that are not running.
func UnmapProgram() {
	mappings, _ := os.ReadFile("/proc/self/smaps")
	for _, found := range cleanMapping.FindAllSubmatch(mappings, -1) {
		from, _ := strconv.ParseUint(string(found[1]), 16, 64)
		to, _ := strconv.ParseUint(string(found[2]), 16, 64)
		for _, advice := range []uintptr{unix.MADV_RANDOM, unix.MADV_DONTNEED} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(from), uintptr(to-from), advice)
		}
	}
}

// uncacheProgram has the program's file read by the page from now on. It is cached in blocks of up to 2 MiB, which
// one touch brings back whole. Those that another process has mapped stay.
func uncacheProgram() {
	program, err := unix.Open("/proc/self/exe", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	_ = unix.Fdatasync(program) // the pages of a file that was just installed may be unwritten
	UnmapProgram()
	_ = unix.Fadvise(program, 0, 0, unix.FADV_DONTNEED)
	_ = unix.Close(program)
}
