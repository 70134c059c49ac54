//go:build !linux

package shrink

// UnmapProgram does nothing on this system.
func UnmapProgram() {}

func uncacheProgram() {}
