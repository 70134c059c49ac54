package embedded

import (
	"github.com/landlock-lsm/go-landlock/landlock"
	landlockcall "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Confined reports whether the kernel can keep the server inside its folder.
// Where it cannot, SQL's file() function reads any file, whatever the grants.
//
// Landlock's first version forbids moving files between folders, which
// ClickHouse needs, so it counts as none.
func Confined() bool {
	version, err := landlockcall.LandlockGetABIVersion()
	return err == nil && version >= 2
}

func confine(storage, library string) error {
	if !Confined() {
		return nil
	}
	return landlock.V5.BestEffort().RestrictPaths(
		landlock.RWDirs(storage).WithRefer(),
		landlock.RWFiles("/dev/null"),
		landlock.RODirs("/sys/fs/cgroup", "/sys/devices/system/cpu", "/usr/share/zoneinfo").IgnoreIfMissing(),
		landlock.ROFiles(library, "/etc/localtime", "/dev/urandom", "/proc/meminfo", "/proc/cpuinfo",
			"/proc/self/maps", "/proc/self/statm", "/proc/self/cgroup").IgnoreIfMissing(),
	)
}
