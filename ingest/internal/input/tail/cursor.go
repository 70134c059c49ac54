package tail

import (
	"errors"
	"io"
	"time"

	"github.com/zeebo/xxh3"
)

// proofBytes is how much content is hashed at each end of what was read.
const proofBytes = 4096

// cursor is a place in some content, with the proof that tells that content
// from any other. It is what a checkpoint keeps of a file.
type cursor struct {
	ID   fileID `json:"id"`
	Path string `json:"path"`
	// Stray says that Path was found by searching, not by a pattern.
	Stray bool `json:"stray,omitempty"`
	// Name is the path under which the content was first read. Rotation keeps it.
	Name string `json:"name,omitempty"`

	// Offset is where the Reader goes on. It counts content: decompressed
	// bytes, after any leading NULs.
	Offset int64  `json:"offset"`
	State  []byte `json:"state,omitempty"`
	// Head covers the first bytes and grows with the file. Tail covers the last
	// bytes fed, which reach past Offset when a line is unfinished.
	Head proof `json:"head"`
	Tail proof `json:"tail"`

	// Settled is the stamp at which the file was last read while at rest.
	Settled stamp `json:"settled"`
	// Modified is the file's time when it was last read.
	Modified   int64     `json:"modified"`
	ReadAt     time.Time `json:"read_at,omitzero"`
	Kind       string    `json:"kind,omitempty"`
	Whole      bool      `json:"whole,omitempty"`
	Compressed bool      `json:"compressed,omitempty"`
}

// proof is the hash of the proofBytes before End, or of as many as there are.
type proof struct {
	End  int64  `json:"end"`
	Hash uint64 `json:"hash"`
}

// prove takes the proof of data, which ends at end and reaches far enough back.
func prove(data []byte, end int64) proof {
	return proof{end, xxh3.Hash(data[max(len(data)-proofBytes, 0):])}
}

func (p proof) holds(content io.ReaderAt) (bool, error) {
	if p.End == 0 {
		return true, nil
	}
	data := make([]byte, min(p.End, proofBytes))
	n, err := content.ReadAt(data, p.End-int64(len(data)))
	if n < len(data) && !errors.Is(err, io.EOF) {
		return false, err
	}
	return n == len(data) && xxh3.Hash(data) == p.Hash, nil
}

func (c *cursor) started() bool { return c.Tail.End > 0 }

// unfinished reports that bytes were fed that the Reader has not consumed.
func (c *cursor) unfinished() bool { return c.Offset < c.Tail.End }

// fits reports whether content starts with what the cursor has read.
func (c *cursor) fits(content io.ReaderAt) (bool, error) {
	if ok, err := c.Head.holds(content); !ok {
		return false, err
	}
	return c.Tail.holds(content)
}

// resumeFrom takes over another cursor's place. The zero cursor starts afresh.
func (f *file) resumeFrom(c cursor) {
	c.ID, c.Path, c.Stray, c.Compressed, c.Settled = f.ID, f.Path, f.Stray, f.Compressed, unread
	f.cursor, f.reader, f.want = c, nil, 0
}
