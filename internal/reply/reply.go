// Package reply writes the JSON answers that every HTTP route shares.
package reply

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// JSON answers with value.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only when the client has left
}

// Errorf answers with {"error": "…"}.
func Errorf(w http.ResponseWriter, status int, format string, args ...any) {
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "5")
	}
	JSON(w, status, map[string]string{"error": fmt.Sprintf(format, args...)})
}
