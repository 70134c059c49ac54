package tail

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

var someCapability = regexp.MustCompile(`(?m)^CapEff:\s*0*[1-9a-f]`)

// privileged reports whether this process can read files that other users cannot.
var privileged = sync.OnceValue(func() bool {
	status, _ := os.ReadFile("/proc/self/status")
	return someCapability.Match(status)
})

// checkLinks keeps a privileged daemon from being lent to a user: a link made
// by one user, or inside that user's folders, may lead only to that user's files.
// It judges by where the open handle is, so swapping the link cannot fool it.
func checkLinks(path string, handle *os.File) error {
	var target, step unix.Stat_t
	if err := unix.Fstat(int(handle.Fd()), &target); err != nil {
		return err
	}
	actual, err := os.Readlink(fmt.Sprint("/proc/self/fd/", handle.Fd()))
	if err != nil || actual == path {
		return err
	}
	trusted := "/"
	for name := range strings.SplitSeq(path[1:], "/") {
		next := filepath.Join(trusted, name)
		if unix.Lstat(next, &step) != nil {
			return errMoved
		}
		if step.Uid != 0 && step.Uid != target.Uid && int(step.Uid) != os.Geteuid() {
			base, err := filepath.EvalSymlinks(trusted)
			if err != nil || filepath.Join(base, path[len(trusted):]) == actual {
				return err
			}
			return fmt.Errorf("user %d controls a link on this path, and it leads to a file of user %d; name that file itself to follow it", step.Uid, target.Uid)
		}
		trusted = next
	}
	return nil
}
