package posts

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestOnlyAnAgentsSmallPostIsUnpackedWithoutAFile(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	withFolder, without := &Receiver{bodies: newBodies(t.TempDir())}, &Receiver{bodies: newBodies(filepath.Join(t.TempDir(), "missing"))}
	for size, needsFile := range map[int]bool{100: false, smallContent / 2: false, smallContent + 1: true} {
		content := bytes.Repeat([]byte{0xa1}, size)
		for r, refuses := range map[*Receiver]bool{withFolder: false, without: needsFile} {
			body, _, refused := r.ReadBody(httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(encoder.EncodeAll(content, nil))))
			if (refused != nil) != refuses || !refuses && !bytes.Equal(body, content) {
				t.Errorf("%d bytes gave %d, and the refusal %v", size, len(body), refused)
			}
		}
	}
}
