package tail

import (
	"bytes"
	"io"
	"os"
	"testing"
	"unicode/utf8"

	"github.com/tachograph/tacho/ingest/internal/source"
	"github.com/tachograph/tacho/internal/tachotest"
)

// FuzzUnpacked holds any series of reads from an archive equal to the same reads from its text, unpacked in one go.
func FuzzUnpacked(f *testing.F) {
	f.Add([]byte("some line\n"), uint16(3000), []byte{0, 9, 200, 1, 100, 255, 255, 255, 0, 1})
	f.Add([]byte("\x00\x00\x00\x00x"), uint16(1), []byte{0, 1, 1, 1})
	f.Add([]byte("\xff\xfee"), uint16(2935), []byte{100, 0, 200, 1, 100, 255})
	r := newRig(f)
	f.Fuzz(func(t *testing.T, piece []byte, repeats uint16, reads []byte) {
		r.TB = t
		written := bytes.Repeat(piece[:min(len(piece), 32)], int(repeats%4000))
		packed := []byte(tachotest.Gzipped(string(written)))
		r.must(os.WriteFile(r.path("a.gz"), packed, 0o600))
		text, _, err := source.Unpack(bytes.NewReader(packed))
		r.must(err)
		defer text.Close()
		content, err := io.ReadAll(text)
		r.must(err)
		mayBeUTF16 := !utf8.Valid(written) || bytes.Contains(written, []byte{0}) && !bytes.HasPrefix(written, []byte{0, 0})
		if !mayBeUTF16 && !bytes.Equal(content, written) {
			t.Fatalf("plain text %.40q was unpacked as %.40q", written, content)
		}
		if bytes.HasPrefix(content, make([]byte, minPadding)) {
			content = bytes.TrimLeft(content, "\x00")
		}
		handle, err := os.Open(r.path("a.gz"))
		r.must(err)
		defer handle.Close()
		archive := &unpacked{handle: handle}
		defer archive.close()
		_, err = archive.rewind()
		r.must(err)

		for ; len(reads) >= 2; reads = reads[2:] {
			offset, size := int64(reads[0])*131, int(reads[1])*67+1
			got, want := make([]byte, size), make([]byte, size)
			n, err := archive.ReadAt(got, offset)
			wantN, wantErr := bytes.NewReader(content).ReadAt(want, offset)
			if !bytes.Equal(got[:n], want[:wantN]) || (err == nil) != (wantErr == nil) {
				t.Fatalf("%d bytes at %d: got %d, %v; want %d, %v", size, offset, n, err, wantN, wantErr)
			}
		}
	})
}
