//go:build !race

package tachotest

// Race is true in tests that run under the race detector.
const Race = false
