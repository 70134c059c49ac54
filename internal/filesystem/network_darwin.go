package filesystem

import "golang.org/x/sys/unix"

func networkType(path string) (string, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil || stat.Flags&unix.MNT_LOCAL != 0 {
		return "", err
	}
	return unix.ByteSliceToString(stat.Fstypename[:]), nil
}
