//go:build !linux

package embedded

// Confined reports whether the kernel can keep the server inside its folder.
func Confined() bool { return false }

func confine(_, _ string) error { return nil }
