package tachotest

import (
	"testing"
	"time"
)

// patience is long, so that a busy machine does not fail a test.
const patience = time.Minute

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until get gives want, and ends the test if that takes over a minute.
func Eventually(t testing.TB, what, want string, get func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if got := get(); got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s is %q, want %q", what, got, want)
		}
	}
}
